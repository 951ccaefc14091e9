package dev.weft.verbs.umad;

import static dev.weft.verbs.umad.UmadAbi.*;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;

/** One management datagram: a vendor's, or a path query to the subnet administrator. For one thread at a time. */
public final class Mad {
    /** How many bytes of data a vendor's datagram holds. */
    public static final int VENDOR_DATA_SIZE = SIZEOF_UMAD_PACKET - UMAD_VENDOR_PACKET__DATA;

    private static final long BOTH_GIDS_MASK = 0xC;
    private static final int OUI_MASK = 0xffffff;
    /** The kernel takes the upper half of the transaction id for itself. */
    private static final int OWN_TRANSACTION = UMAD_HDR__TID + Integer.BYTES;

    private final ByteBuffer bytes;

    Mad(byte[] bytes) {
        this.bytes = ByteBuffer.wrap(Arrays.copyOf(bytes, SIZEOF_UMAD_PACKET));
    }

    private static Mad get(int managementClass, int version) {
        Mad mad = new Mad(new byte[0]);
        mad.bytes
                .put(UMAD_HDR__BASE_VERSION, (byte) UMAD_BASE_VERSION)
                .put(UMAD_HDR__MGMT_CLASS, (byte) managementClass)
                .put(UMAD_HDR__CLASS_VERSION, (byte) version)
                .put(UMAD_HDR__METHOD, (byte) UMAD_METHOD_GET);
        return mad;
    }

    /** Returns a Get of attribute 0 in a vendor's class. */
    public static Mad vendorGet(int managementClass, int oui) {
        Mad mad = get(managementClass, 1);
        mad.bytes.putInt(UMAD_VENDOR_PACKET__OUI - 1, oui & OUI_MASK);
        return mad;
    }

    /** Returns a query for the path from a local port to another port of its subnet. */
    public static Mad pathQuery(LocalPort from, long guid) {
        Mad mad = get(UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION);
        mad.bytes.putShort(UMAD_HDR__ATTR_ID, (short) UMAD_SA_ATTR_PATH_REC);
        mad.bytes.putLong(UMAD_SA_PACKET__COMP_MASK, BOTH_GIDS_MASK);
        mad.putGid(IBV_PATH_RECORD__DGID, from.subnetPrefix(), guid);
        mad.putGid(IBV_PATH_RECORD__SGID, from.subnetPrefix(), from.guid());
        return mad;
    }

    /** Returns the answer to this vendor's Get, with at most {@link #VENDOR_DATA_SIZE} bytes of data. */
    public Mad vendorResponse(byte[] data) {
        Mad response = new Mad(Arrays.copyOf(bytes.array(), UMAD_VENDOR_PACKET__DATA));
        response.bytes
                .put(UMAD_HDR__METHOD, (byte) UMAD_METHOD_GET_RESP)
                .putShort(UMAD_HDR__STATUS, (short) 0)
                .put(UMAD_VENDOR_PACKET__DATA, data);
        return response;
    }

    /** Returns whether this is a Get in the class of this vendor. */
    public boolean isVendorGet(int managementClass, int oui) {
        return unsigned(UMAD_HDR__MGMT_CLASS) == managementClass
                && unsigned(UMAD_HDR__METHOD) == UMAD_METHOD_GET
                && (bytes.getInt(UMAD_VENDOR_PACKET__OUI - 1) & OUI_MASK) == oui;
    }

    /** Returns whether this answers a Get. */
    public boolean isResponse() {
        return unsigned(UMAD_HDR__METHOD) == UMAD_METHOD_GET_RESP;
    }

    /** Returns the number that ties an answer to its request. */
    public int transaction() {
        return bytes.getInt(OWN_TRANSACTION);
    }

    /** Sets {@link #transaction}. */
    public void setTransaction(int transaction) {
        bytes.putInt(OWN_TRANSACTION, transaction);
    }

    /** Returns the status of an answer; 0 is success. */
    public int status() {
        return bytes.getChar(UMAD_HDR__STATUS);
    }

    /** Returns a copy of the data of a vendor's datagram. */
    public byte[] vendorData() {
        return Arrays.copyOfRange(bytes.array(), UMAD_VENDOR_PACKET__DATA, SIZEOF_UMAD_PACKET);
    }

    /** Returns the destination's LID, from the answer to a {@link #pathQuery}. */
    public int pathLid() {
        return bytes.getChar(UMAD_SA_PACKET__DATA + IBV_PATH_RECORD__DLID);
    }

    /** Returns the service level, from the answer to a {@link #pathQuery}. */
    public int pathServiceLevel() {
        return bytes.getChar(UMAD_SA_PACKET__DATA + IBV_PATH_RECORD__QOSCLASS_SL) & 0xf;
    }

    byte[] array() {
        return bytes.array();
    }

    private void putGid(int field, long prefix, long guid) {
        bytes.putLong(UMAD_SA_PACKET__DATA + field, prefix).putLong(UMAD_SA_PACKET__DATA + field + Long.BYTES, guid);
    }

    private int unsigned(int offset) {
        return Byte.toUnsignedInt(bytes.get(offset));
    }

    /** Returns all the bytes in hexadecimal. */
    @Override
    public String toString() {
        return HexFormat.of().formatHex(bytes.array());
    }
}
