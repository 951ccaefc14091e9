package dev.weft.verbs.umad;

/**
 * What the bindings assume of libibumad's headers. {@code A__B} is the offset of member {@code b} in {@code struct a},
 * {@code SIZEOF_A} is that struct's size, and the other names are C's own. A test compiles every one of them.
 */
final class UmadAbi {
    static final int UMAD_CA_NAME_LEN = 20;
    static final int UMAD_PORT__CA_NAME = 0;
    static final int UMAD_PORT__PORTNUM = 20;
    static final int UMAD_PORT__BASE_LID = 24;
    static final int UMAD_PORT__SM_LID = 32;
    static final int UMAD_PORT__SM_SL = 36;
    static final int UMAD_PORT__STATE = 40;
    static final int UMAD_PORT__GID_PREFIX = 56;
    static final int UMAD_PORT__PORT_GUID = 64;
    static final int UMAD_PORT__LINK_LAYER = 88;
    static final int SIZEOF_UMAD_PORT = 112;

    static final int IB_USER_MAD__ADDR = 20;
    static final int IB_MAD_ADDR__QKEY = 4;
    static final int IB_MAD_ADDR__LID = 8;
    static final int SIZEOF_IB_USER_MAD = 64;
    static final int UMAD_QKEY = 0x80010000;

    static final int UMAD_BASE_VERSION = 1;
    static final int UMAD_METHOD_GET = 0x01;
    static final int UMAD_METHOD_GET_RESP = 0x81;
    static final int UMAD_HDR__BASE_VERSION = 0;
    static final int UMAD_HDR__MGMT_CLASS = 1;
    static final int UMAD_HDR__CLASS_VERSION = 2;
    static final int UMAD_HDR__METHOD = 3;
    static final int UMAD_HDR__STATUS = 4;
    static final int UMAD_HDR__TID = 8;
    static final int UMAD_HDR__ATTR_ID = 16;
    static final int UMAD_VENDOR_PACKET__OUI = 37;
    static final int UMAD_VENDOR_PACKET__DATA = 40;
    static final int SIZEOF_UMAD_PACKET = 256;

    static final int UMAD_CLASS_SUBN_ADM = 3;
    static final int UMAD_SA_CLASS_VERSION = 2;
    static final int UMAD_SA_ATTR_PATH_REC = 0x35;
    static final int UMAD_SA_PACKET__COMP_MASK = 48;
    static final int UMAD_SA_PACKET__DATA = 56;
    static final int IBV_PATH_RECORD__DGID = 8;
    static final int IBV_PATH_RECORD__SGID = 24;
    static final int IBV_PATH_RECORD__DLID = 40;
    static final int IBV_PATH_RECORD__QOSCLASS_SL = 52;
    static final int IBV_PORT_ACTIVE = 4;

    static final int EPERM = 1;
    static final int EINTR = 4;
    static final int EAGAIN = 11;
    static final int EACCES = 13;
    static final int ETIMEDOUT = 110;

    private UmadAbi() {}
}
