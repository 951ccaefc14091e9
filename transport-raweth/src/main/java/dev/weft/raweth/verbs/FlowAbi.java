package dev.weft.raweth.verbs;

/**
 * The layout of libibverbs' flow rules. {@code A__B} is the offset of member {@code b} in {@code struct a}, {@code
 * SIZEOF_A} is that struct's size, and the other names are C's own. A test compiles every one of them.
 */
final class FlowAbi {
    static final int IBV_FLOW_ATTR_SNIFFER = 3;
    static final int IBV_FLOW_ATTR__TYPE = 4;
    static final int IBV_FLOW_ATTR__SIZE = 8;
    static final int IBV_FLOW_ATTR__NUM_OF_SPECS = 12;
    static final int IBV_FLOW_ATTR__PORT = 13;
    static final int SIZEOF_IBV_FLOW_ATTR = 20;
    static final int IBV_FLOW_SPEC_ETH = 0x20;
    static final int IBV_FLOW_SPEC_ETH__VAL = 6;
    static final int IBV_FLOW_SPEC_ETH__MASK = 22;
    static final int SIZEOF_IBV_FLOW_SPEC_ETH = 40;
    static final int IBV_FLOW_SPEC_IPV4 = 0x30;
    static final int IBV_FLOW_SPEC_IPV4__VAL = 8;
    static final int IBV_FLOW_SPEC_IPV4__MASK = 16;
    static final int SIZEOF_IBV_FLOW_SPEC_IPV4 = 24;
    static final int IBV_FLOW_SPEC_IPV4_EXT = 0x32;
    static final int IBV_FLOW_SPEC_IPV4_EXT__VAL = 8;
    static final int IBV_FLOW_SPEC_IPV4_EXT__MASK = 20;
    static final int SIZEOF_IBV_FLOW_SPEC_IPV4_EXT = 32;
    static final int IBV_FLOW_SPEC_IPV6 = 0x31;
    static final int IBV_FLOW_SPEC_IPV6__VAL = 8;
    static final int IBV_FLOW_SPEC_IPV6__MASK = 48;
    static final int SIZEOF_IBV_FLOW_SPEC_IPV6 = 88;
    static final int IBV_FLOW_SPEC_TCP = 0x40;
    static final int IBV_FLOW_SPEC_TCP_UDP__VAL = 6;
    static final int IBV_FLOW_SPEC_TCP_UDP__MASK = 10;
    static final int SIZEOF_IBV_FLOW_SPEC_TCP_UDP = 16;
    static final int IBV_FLOW_SPEC_UDP = 0x41;
    static final int IBV_FLOW_ETH_FILTER__DST_MAC = 0;
    static final int IBV_FLOW_ETH_FILTER__SRC_MAC = 6;
    static final int IBV_FLOW_ETH_FILTER__ETHER_TYPE = 12;
    static final int IBV_FLOW_ETH_FILTER__VLAN_TAG = 14;
    static final int IBV_FLOW_IPV4_FILTER__SRC_IP = 0;
    static final int IBV_FLOW_IPV4_FILTER__DST_IP = 4;
    static final int IBV_FLOW_IPV4_EXT_FILTER__PROTO = 8;
    static final int IBV_FLOW_IPV4_EXT_FILTER__TOS = 9;
    static final int IBV_FLOW_IPV6_FILTER__SRC_IP = 0;
    static final int IBV_FLOW_IPV6_FILTER__DST_IP = 16;
    static final int IBV_FLOW_IPV6_FILTER__NEXT_HDR = 36;
    static final int IBV_FLOW_IPV6_FILTER__TRAFFIC_CLASS = 37;
    static final int IBV_FLOW_TCP_UDP_FILTER__DST_PORT = 0;
    static final int IBV_FLOW_TCP_UDP_FILTER__SRC_PORT = 2;
    static final int IBV_FLOW_IPV6_FILTER__FLOW_LABEL = 32;

    private FlowAbi() {}
}
