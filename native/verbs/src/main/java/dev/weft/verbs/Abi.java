package dev.weft.verbs;

import java.nio.ByteOrder;

/** The offsets, sizes and constants of the C headers. */
final class Abi {
    @InC("AT(ibv_context, ops.alloc_mw)")
    static final int CONTEXT_ALLOC_MW = 64;

    @InC("AT(ibv_context, ops.dealloc_mw)")
    static final int CONTEXT_DEALLOC_MW = 80;

    @InC("AT(ibv_context, ops.poll_cq)")
    static final int CONTEXT_POLL_CQ = 96;

    @InC("AT(ibv_context, ops.req_notify_cq)")
    static final int CONTEXT_REQ_NOTIFY_CQ = 104;

    @InC("AT(ibv_context, ops.post_send)")
    static final int CONTEXT_POST_SEND = 208;

    @InC("AT(ibv_context, ops.post_recv)")
    static final int CONTEXT_POST_RECV = 216;

    @InC("AT(ibv_context, async_fd)")
    static final int CONTEXT_ASYNC_FD = 268;

    @InC("AT(ibv_context, mutex)")
    static final int CONTEXT_MUTEX = 280;

    @InC("AT(ibv_device_attr, vendor_id)")
    static final int DEVICE_VENDOR_ID = 96;

    @InC("AT(ibv_device_attr, max_qp_wr)")
    static final int DEVICE_MAX_QP_WR = 112;

    @InC("AT(ibv_device_attr, device_cap_flags)")
    static final int DEVICE_CAP_FLAGS = 116;

    @InC("AT(ibv_device_attr, max_cqe)")
    static final int DEVICE_MAX_CQE = 132;

    @InC("AT(ibv_device_attr, max_qp_rd_atom)")
    static final int DEVICE_MAX_QP_RD_ATOM = 144;

    @InC("AT(ibv_device_attr, max_qp_init_rd_atom)")
    static final int DEVICE_MAX_QP_INIT_RD_ATOM = 156;

    @InC("AT(ibv_device_attr, phys_port_cnt)")
    static final int DEVICE_PORT_COUNT = 227;

    @InC("AT(ibv_port_attr, state)")
    static final int PORT_STATE = 0;

    @InC("AT(ibv_port_attr, active_mtu)")
    static final int PORT_ACTIVE_MTU = 8;

    @InC("AT(ibv_port_attr, link_layer)")
    static final int PORT_LINK_LAYER = 46;

    @InC("AT(ibv_port_attr, flags)")
    static final int PORT_FLAGS = 47;

    @InC("AT(ibv_async_event, element)")
    static final int EVENT_ELEMENT = 0;

    @InC("AT(ibv_async_event, event_type)")
    static final int EVENT_TYPE = 8;

    @InC("AT(ibv_wc, wr_id)")
    static final int WC_WR_ID = 0;

    @InC("AT(ibv_wc, status)")
    static final int WC_STATUS = 8;

    @InC("AT(ibv_wc, byte_len)")
    static final int WC_BYTE_LEN = 20;

    @InC("AT(ibv_wc, imm_data)")
    static final int WC_IMM_DATA = 24;

    @InC("AT(ibv_wc, qp_num)")
    static final int WC_QP_NUM = 28;

    @InC("AT(ibv_wc, src_qp)")
    static final int WC_SRC_QP = 32;

    @InC("AT(ibv_wc, wc_flags)")
    static final int WC_FLAGS = 36;

    @InC("SIZE(ibv_wc)")
    static final int WC_SIZE = 48;

    @InC("AT(ibv_mr, lkey)")
    static final int MR_LKEY = 36;

    @InC("AT(ibv_mw, rkey)")
    static final int MW_RKEY = 16;

    @InC("AT(ibv_comp_channel, fd)")
    static final int CHANNEL_FD = 8;

    @InC("AT(ibv_qp, qp_num)")
    static final int QP_NUM = 52;

    @InC("AT(ibv_ah_attr, grh.dgid)")
    static final int AH_DGID = 0;

    @InC("AT(ibv_ah_attr, grh.sgid_index)")
    static final int AH_SGID_INDEX = 20;

    @InC("AT(ibv_ah_attr, grh.hop_limit)")
    static final int AH_HOP_LIMIT = 21;

    @InC("AT(ibv_ah_attr, grh.traffic_class)")
    static final int AH_TRAFFIC_CLASS = 22;

    @InC("AT(ibv_ah_attr, dlid)")
    static final int AH_DLID = 24;

    @InC("AT(ibv_ah_attr, sl)")
    static final int AH_SL = 26;

    @InC("AT(ibv_ah_attr, src_path_bits)")
    static final int AH_SRC_PATH_BITS = 27;

    @InC("AT(ibv_ah_attr, is_global)")
    static final int AH_IS_GLOBAL = 29;

    @InC("AT(ibv_ah_attr, port_num)")
    static final int AH_PORT_NUM = 30;

    @InC("AT(ibv_qp_init_attr, send_cq)")
    static final int QP_INIT_SEND_CQ = 8;

    @InC("AT(ibv_qp_init_attr, recv_cq)")
    static final int QP_INIT_RECV_CQ = 16;

    @InC("AT(ibv_qp_init_attr, cap.max_send_wr)")
    static final int QP_INIT_MAX_SEND_WR = 32;

    @InC("AT(ibv_qp_init_attr, cap.max_recv_wr)")
    static final int QP_INIT_MAX_RECV_WR = 36;

    @InC("AT(ibv_qp_init_attr, cap.max_send_sge)")
    static final int QP_INIT_MAX_SEND_SGE = 40;

    @InC("AT(ibv_qp_init_attr, cap.max_recv_sge)")
    static final int QP_INIT_MAX_RECV_SGE = 44;

    @InC("AT(ibv_qp_init_attr, cap.max_inline_data)")
    static final int QP_INIT_MAX_INLINE = 48;

    @InC("AT(ibv_qp_init_attr, qp_type)")
    static final int QP_INIT_TYPE = 52;

    @InC("AT(ibv_qp_attr, qp_state)")
    static final int QP_ATTR_STATE = 0;

    @InC("AT(ibv_qp_attr, path_mtu)")
    static final int QP_ATTR_PATH_MTU = 8;

    @InC("AT(ibv_qp_attr, qkey)")
    static final int QP_ATTR_QKEY = 16;

    @InC("AT(ibv_qp_attr, rq_psn)")
    static final int QP_ATTR_RQ_PSN = 20;

    @InC("AT(ibv_qp_attr, sq_psn)")
    static final int QP_ATTR_SQ_PSN = 24;

    @InC("AT(ibv_qp_attr, dest_qp_num)")
    static final int QP_ATTR_DEST_QPN = 28;

    @InC("AT(ibv_qp_attr, qp_access_flags)")
    static final int QP_ATTR_ACCESS = 32;

    @InC("AT(ibv_qp_attr, ah_attr)")
    static final int QP_ATTR_AH = 56;

    @InC("AT(ibv_qp_attr, pkey_index)")
    static final int QP_ATTR_PKEY_INDEX = 120;

    @InC("AT(ibv_qp_attr, max_rd_atomic)")
    static final int QP_ATTR_MAX_RD_ATOMIC = 126;

    @InC("AT(ibv_qp_attr, max_dest_rd_atomic)")
    static final int QP_ATTR_MAX_DEST_RD_ATOMIC = 127;

    @InC("AT(ibv_qp_attr, min_rnr_timer)")
    static final int QP_ATTR_MIN_RNR_TIMER = 128;

    @InC("AT(ibv_qp_attr, port_num)")
    static final int QP_ATTR_PORT_NUM = 129;

    @InC("AT(ibv_qp_attr, timeout)")
    static final int QP_ATTR_TIMEOUT = 130;

    @InC("AT(ibv_qp_attr, retry_cnt)")
    static final int QP_ATTR_RETRY_CNT = 131;

    @InC("AT(ibv_qp_attr, rnr_retry)")
    static final int QP_ATTR_RNR_RETRY = 132;

    @InC("AT(ibv_sge, addr)")
    static final int SGE_ADDR = 0;

    @InC("AT(ibv_sge, length)")
    static final int SGE_LENGTH = 8;

    @InC("AT(ibv_sge, lkey)")
    static final int SGE_LKEY = 12;

    @InC("SIZE(ibv_sge)")
    static final int SGE_SIZE = 16;

    @InC("AT(ibv_send_wr, opcode)")
    static final int SEND_WR_OPCODE = 28;

    @InC("AT(ibv_send_wr, send_flags)")
    static final int SEND_WR_FLAGS = 32;

    @InC("AT(ibv_send_wr, imm_data)")
    static final int SEND_WR_IMM_DATA = 36;

    @InC("AT(ibv_send_wr, wr.rdma.remote_addr)")
    static final int SEND_WR_REMOTE_ADDR = 40;

    @InC("AT(ibv_send_wr, wr.rdma.rkey)")
    static final int SEND_WR_RKEY = 48;

    @InC("AT(ibv_send_wr, wr.ud.ah)")
    static final int SEND_WR_UD_AH = 40;

    @InC("AT(ibv_send_wr, wr.ud.remote_qpn)")
    static final int SEND_WR_UD_QPN = 48;

    @InC("AT(ibv_send_wr, wr.ud.remote_qkey)")
    static final int SEND_WR_UD_QKEY = 52;

    @InC("AT(ibv_send_wr, bind_mw.mw)")
    static final int SEND_WR_BIND_MW = 80;

    @InC("AT(ibv_send_wr, bind_mw.rkey)")
    static final int SEND_WR_BIND_RKEY = 88;

    @InC("AT(ibv_send_wr, bind_mw.bind_info.mr)")
    static final int SEND_WR_BIND_MR = 96;

    @InC("AT(ibv_send_wr, bind_mw.bind_info.addr)")
    static final int SEND_WR_BIND_ADDR = 104;

    @InC("AT(ibv_send_wr, bind_mw.bind_info.length)")
    static final int SEND_WR_BIND_LENGTH = 112;

    @InC("AT(ibv_send_wr, bind_mw.bind_info.mw_access_flags)")
    static final int SEND_WR_BIND_ACCESS = 120;

    @InC("SIZE(ibv_send_wr)")
    static final int SEND_WR_SIZE = 128;

    @InC("SIZE(ibv_recv_wr)")
    static final int RECV_WR_SIZE = 32;

    @InC("AT(ibv_flow_attr, num_of_specs)")
    static final int FLOW_ATTR_NUM_OF_SPECS = 12;

    @InC("SIZE(ibv_flow_attr)")
    static final int FLOW_ATTR_SIZE = 20;

    @InC("AT(ibv_flow_spec, hdr.size)")
    static final int FLOW_SPEC_SIZE = 4;

    @InC("AT_IN_BOTH(ibv_send_wr, ibv_recv_wr, wr_id)")
    static final int WR_ID = 0;

    @InC("AT_IN_BOTH(ibv_send_wr, ibv_recv_wr, next)")
    static final int WR_NEXT = 8;

    @InC("AT_IN_BOTH(ibv_send_wr, ibv_recv_wr, sg_list)")
    static final int WR_SG_LIST = 16;

    @InC("AT_IN_BOTH(ibv_send_wr, ibv_recv_wr, num_sge)")
    static final int WR_NUM_SGE = 24;

    @InC("AT(verbs_context, context) - AT(verbs_context, sz)")
    static final int BEFORE_CONTEXT_SZ = 8;

    @InC("AT(verbs_context, context) - AT(verbs_context, ibv_create_flow)")
    static final int BEFORE_CONTEXT_CREATE_FLOW = 80;

    @InC("AT(verbs_context, context) - AT(verbs_context, ibv_destroy_flow)")
    static final int BEFORE_CONTEXT_DESTROY_FLOW = 96;

    @InC("IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B")
    static final int DEVICE_MEM_WINDOW_TYPE_2 = 3 << 23;

    @InC("IBV_DEVICE_MANAGED_FLOW_STEERING")
    static final int DEVICE_MANAGED_FLOW_STEERING = 1 << 29;

    @InC("IBV_PORT_ACTIVE")
    static final int PORT_ACTIVE = 4;

    @InC("IBV_LINK_LAYER_ETHERNET")
    static final int LINK_LAYER_ETHERNET = 2;

    @InC("IBV_QPF_GRH_REQUIRED")
    static final int QPF_GRH_REQUIRED = 1;

    @InC("IBV_MTU_256")
    static final int MTU_256 = 1;

    @InC("IBV_WC_WITH_IMM")
    static final int WC_WITH_IMM = 2;

    @InC("IBV_ACCESS_LOCAL_WRITE")
    static final int ACCESS_LOCAL_WRITE = 1;

    @InC("IBV_ACCESS_REMOTE_WRITE")
    static final int ACCESS_REMOTE_WRITE = 2;

    @InC("IBV_ACCESS_REMOTE_READ")
    static final int ACCESS_REMOTE_READ = 4;

    @InC("IBV_ACCESS_MW_BIND")
    static final int ACCESS_MW_BIND = 16;

    @InC("IBV_MW_TYPE_2")
    static final int MW_TYPE_2 = 2;

    @InC("IBV_WR_RDMA_WRITE")
    static final int WR_RDMA_WRITE = 0;

    @InC("IBV_WR_SEND")
    static final int WR_SEND = 2;

    @InC("IBV_WR_SEND_WITH_IMM")
    static final int WR_SEND_WITH_IMM = 3;

    @InC("IBV_WR_RDMA_READ")
    static final int WR_RDMA_READ = 4;

    @InC("IBV_WR_BIND_MW")
    static final int WR_BIND_MW = 8;

    @InC("IBV_SEND_SIGNALED")
    static final int SEND_SIGNALED = 2;

    @InC("IBV_SEND_INLINE")
    static final int SEND_INLINE = 8;

    @InC("IBV_QPT_RC")
    static final int QPT_RC = 2;

    @InC("IBV_QPT_UD")
    static final int QPT_UD = 4;

    @InC("IBV_QPT_RAW_PACKET")
    static final int QPT_RAW_PACKET = 8;

    @InC("IBV_QPS_RESET")
    static final int QPS_RESET = 0;

    @InC("IBV_QPS_INIT")
    static final int QPS_INIT = 1;

    @InC("IBV_QPS_RTR")
    static final int QPS_RTR = 2;

    @InC("IBV_QPS_RTS")
    static final int QPS_RTS = 3;

    @InC("IBV_QPS_ERR")
    static final int QPS_ERR = 6;

    @InC("IBV_QP_STATE")
    static final int QP_STATE = 1;

    @InC("IBV_QP_ACCESS_FLAGS")
    static final int QP_ACCESS_FLAGS = 1 << 3;

    @InC("IBV_QP_PKEY_INDEX")
    static final int QP_PKEY_INDEX = 1 << 4;

    @InC("IBV_QP_PORT")
    static final int QP_PORT = 1 << 5;

    @InC("IBV_QP_QKEY")
    static final int QP_QKEY = 1 << 6;

    @InC("IBV_QP_SQ_PSN")
    static final int QP_SQ_PSN = 1 << 16;

    @InC(
            "IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_RQ_PSN | IBV_QP_MIN_RNR_TIMER | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_DEST_QPN")
    static final int QP_RELIABLE_RTR = 0x129180;

    @InC("IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_SQ_PSN")
    static final int QP_RELIABLE_RTS = 0x12e00;

    @InC("IBV_FORK_UNNEEDED")
    static final int FORK_UNNEEDED = 2;

    @InC("F_GETFL")
    static final int F_GETFL = 3;

    @InC("F_SETFL")
    static final int F_SETFL = 4;

    @InC("O_NONBLOCK")
    static final int O_NONBLOCK = 0x800;

    private Abi() {}

    /** Converts between the host's byte order and the network's. */
    static int bigEndian(int value) {
        return ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN ? value : Integer.reverseBytes(value);
    }
}
