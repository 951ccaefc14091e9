package dev.weft.usnic.fabric;

/**
 * The part of libfabric's 64-bit binary interface that Weft uses; it is the same from 1.17 to 2.x. {@code A__B} is the
 * offset of member {@code b} in {@code struct a}, {@code SIZEOF_A} is that struct's size, and the other names are C's
 * own. A test compiles every one of them against the headers.
 */
final class Abi {
    static final long FI_MSG = 1L << 1;
    static final long FI_RECV = 1L << 10;
    static final long FI_SEND = 1L << 11;
    static final long FI_EVENT = 1L << 24;
    static final long FI_CONTEXT2 = 1L << 52;
    static final long FI_PROV_ATTR_ONLY = 1L << 54;
    static final long FI_MSG_PREFIX = 1L << 58;
    static final long FI_CONTEXT = 1L << 59;
    static final long FI_ADDR_UNSPEC = -1;
    static final int FI_MR_LOCAL = 1 << 2;
    static final int FI_MR_VIRT_ADDR = 1 << 4;
    static final int FI_MR_ALLOCATED = 1 << 5;
    static final int FI_MR_PROV_KEY = 1 << 6;
    static final int FI_SOCKADDR_IN = 2;
    static final int FI_EP_DGRAM = 2;
    static final int FI_PROTO_UDP = 5;
    static final int FI_THREAD_DOMAIN = 3;
    static final int FI_CQ_FORMAT_MSG = 2;
    static final int FI_WAIT_NONE = 0;
    static final int FI_WAIT_FD = 3;
    static final int FI_GETWAIT = 5;
    static final int FI_ENABLE = 6;

    static final int FI_EPERM = 1;
    static final int FI_EAGAIN = 11;
    static final int FI_ENOMEM = 12;
    static final int FI_ENODATA = 61;
    static final int FI_EMSGSIZE = 90;
    static final int FI_ENOBUFS = 105;
    static final int FI_EAVAIL = 259;
    static final int FI_ECRC = 264;
    static final int FI_ETRUNC = 265;

    static final int FI_INFO__NEXT = 0;
    static final int FI_INFO__CAPS = 8;
    static final int FI_INFO__MODE = 16;
    static final int FI_INFO__ADDR_FORMAT = 24;
    static final int FI_INFO__SRC_ADDRLEN = 32;
    static final int FI_INFO__SRC_ADDR = 48;
    static final int FI_INFO__TX_ATTR = 72;
    static final int FI_INFO__RX_ATTR = 80;
    static final int FI_INFO__EP_ATTR = 88;
    static final int FI_INFO__DOMAIN_ATTR = 96;
    static final int FI_INFO__FABRIC_ATTR = 104;
    static final int FI_TX_ATTR__SIZE = 48;
    static final int FI_TX_ATTR__IOV_LIMIT = 56;
    static final int FI_RX_ATTR__SIZE = 48;
    static final int FI_RX_ATTR__IOV_LIMIT = 56;
    static final int FI_EP_ATTR__TYPE = 0;
    static final int FI_EP_ATTR__PROTOCOL = 4;
    static final int FI_EP_ATTR__MAX_MSG_SIZE = 16;
    static final int FI_EP_ATTR__MSG_PREFIX_SIZE = 24;
    static final int FI_DOMAIN_ATTR__NAME = 8;
    static final int FI_DOMAIN_ATTR__THREADING = 16;
    static final int FI_DOMAIN_ATTR__AV_TYPE = 32;
    static final int FI_DOMAIN_ATTR__MR_MODE = 36;
    static final int FI_FABRIC_ATTR__NAME = 8;
    static final int FI_FABRIC_ATTR__PROV_NAME = 16;
    static final int FI_AV_ATTR__TYPE = 0;
    static final int FI_AV_ATTR__FLAGS = 40;
    static final int FI_EQ_ATTR__SIZE = 0;
    static final int FI_EQ_ATTR__WAIT_OBJ = 16;
    static final int FI_EQ_ENTRY__DATA = 16;
    static final int FI_CQ_ATTR__SIZE = 0;
    static final int FI_CQ_ATTR__FORMAT = 16;
    static final int FI_CQ_ATTR__WAIT_OBJ = 20;
    static final int FI_CQ_MSG_ENTRY__OP_CONTEXT = 0;
    static final int FI_CQ_MSG_ENTRY__LEN = 16;
    static final int FI_CQ_ERR_ENTRY__OP_CONTEXT = 0;
    static final int FI_CQ_ERR_ENTRY__ERR = 56;
    static final int SIZEOF_FI_CQ_MSG_ENTRY = 24;
    static final int SIZEOF_FI_CONTEXT2 = 64;

    static final int FID__OPS = 16;
    static final int FI_OPS__CLOSE = 8;
    static final int FI_OPS__BIND = 16;
    static final int FI_OPS__CONTROL = 24;
    static final int FI_OPS__OPS_OPEN = 32;
    static final int FID_FABRIC__OPS = 24;
    static final int FI_OPS_FABRIC__DOMAIN = 8;
    static final int FI_OPS_FABRIC__EQ_OPEN = 24;
    static final int FI_OPS_FABRIC__TRYWAIT = 40;
    static final int FID_DOMAIN__OPS = 24;
    static final int FID_DOMAIN__MR = 32;
    static final int FI_OPS_DOMAIN__AV_OPEN = 8;
    static final int FI_OPS_DOMAIN__CQ_OPEN = 16;
    static final int FI_OPS_DOMAIN__ENDPOINT = 24;
    static final int FI_OPS_MR__REG = 8;
    static final int FID_MR__MEM_DESC = 24;
    static final int FID_AV__OPS = 24;
    static final int FI_OPS_AV__INSERT = 8;
    static final int FI_OPS_AV__REMOVE = 32;
    static final int FID_EQ__OPS = 24;
    static final int FI_OPS_EQ__READ = 8;
    static final int FI_OPS_EQ__READERR = 16;
    static final int FID_CQ__OPS = 24;
    static final int FI_OPS_CQ__READ = 8;
    static final int FI_OPS_CQ__READERR = 24;
    static final int FID_EP__CM = 32;
    static final int FID_EP__MSG = 40;
    static final int FI_OPS_CM__GETNAME = 16;
    static final int FI_OPS_MSG__RECV = 8;
    static final int FI_OPS_MSG__SEND = 32;

    static final int CAP_IPC_LOCK = 14;
    static final int AF_INET = 2;
    static final int SOCKADDR_IN__SIN_FAMILY = 0;
    static final int SOCKADDR_IN__SIN_PORT = 2;
    static final int SOCKADDR_IN__SIN_ADDR = 4;
    static final int SIZEOF_SOCKADDR_IN = 16;

    // From fi_ext_usnic.h. V2__B is the offset of ui.v2.ui_b in struct fi_usnic_info.
    static final int FI_USNIC_OPS_FABRIC__GETINFO = 8;
    static final int FI_USNIC_OPS_AV__GET_DISTANCE = 8;
    static final int FI_USNIC_CAP__UC_CAPABILITY = 0;
    static final int FI_USNIC_CAP__UC_PRESENT = 8;
    static final int FI_USNIC_INFO__UI_VERSION = 0;
    static final int V2__LINK_SPEED = 8;
    static final int V2__NETMASK_BE = 12;
    static final int V2__IFNAME = 16;
    static final int V2__NUM_VF = 32;
    static final int V2__QP_PER_VF = 36;
    static final int V2__CQ_PER_VF = 40;
    static final int V2__DEVNAME = 44;
    static final int V2__MAC_ADDR = 60;
    static final int V2__IPADDR_BE = 68;
    static final int V2__PREFIXLEN = 72;
    static final int V2__MTU = 76;
    static final int V2__LINK_UP = 80;
    static final int V2__VENDOR_ID = 84;
    static final int V2__VENDOR_PART_ID = 88;
    static final int V2__DEVICE_ID = 92;
    static final int V2__FIRMWARE = 96;
    static final int V2__INTR_PER_VF = 160;
    static final int V2__MAX_CQ = 164;
    static final int V2__MAX_QP = 168;
    static final int V2__MAX_CQE = 172;
    static final int V2__MAX_SEND_CREDITS = 176;
    static final int V2__MAX_RECV_CREDITS = 180;
    static final int V2__NICNAME = 184;
    static final int V2__PID = 192;
    static final int V2__CAPS = 200;
    static final int SIZEOF_FI_USNIC_INFO = 208;

    private Abi() {}
}
