package dev.weft.verbs.umad;

import static dev.weft.verbs.umad.UmadAbi.*;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** One port of a local adapter, as it was when read. The manager is the subnet manager. */
public record LocalPort(
        String adapter,
        int number,
        int lid,
        long subnetPrefix,
        long guid,
        int managerLid,
        int managerServiceLevel,
        boolean isActive,
        boolean isEthernet) {

    static LocalPort read(Pointer port) {
        ByteBuffer networkOrder = ByteBuffer.wrap(port.getByteArray(0, SIZEOF_UMAD_PORT));
        return new LocalPort(
                text(port, UMAD_PORT__CA_NAME),
                port.getInt(UMAD_PORT__PORTNUM),
                port.getInt(UMAD_PORT__BASE_LID),
                networkOrder.getLong(UMAD_PORT__GID_PREFIX),
                networkOrder.getLong(UMAD_PORT__PORT_GUID),
                port.getInt(UMAD_PORT__SM_LID),
                port.getInt(UMAD_PORT__SM_SL),
                port.getInt(UMAD_PORT__STATE) == IBV_PORT_ACTIVE,
                text(port, UMAD_PORT__LINK_LAYER).equals("Ethernet"));
    }

    private static String text(Pointer port, int offset) {
        return Native.toString(port.getByteArray(offset, UMAD_CA_NAME_LEN), StandardCharsets.UTF_8);
    }

    @Override
    public String toString() {
        return adapter + ":" + number;
    }
}
