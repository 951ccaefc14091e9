package dev.weft.usnic.fabric;

import static dev.weft.usnic.fabric.Abi.*;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.IntByReference;
import dev.weft.spi.TransportException;
import dev.weft.usnic.UsnicDevice;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The calls that only the {@code usnic} provider has. */
public final class UsnicExtensions {
    private static final int INFO_VERSION = 2;
    private static final int NAME_SIZE = 16;
    private static final int FIRMWARE_SIZE = 64;

    private UsnicExtensions() {}

    /** Describes every device of the provider, in the order of their numbers. Any thread; it may block. */
    public static List<UsnicDevice> devices(Libfabric library) throws IOException {
        return ControlThread.call(() -> library.withInfos(Libfabric.USNIC, infos -> {
            List<UsnicDevice> devices = new ArrayList<>();
            for (Pointer info : infos) {
                Fid fabric = library.openFabric(info);
                try {
                    devices.add(describe(fabric));
                } finally {
                    fabric.close();
                }
            }
            devices.sort(Comparator.comparing(
                    UsnicDevice::name, Comparator.comparingInt(String::length).thenComparing(String::compareTo)));
            return List.copyOf(devices);
        }));
    }

    /** Returns whether the device of this address vector has a route to {@code peer}. */
    static boolean hasRoute(Fid vector, InetSocketAddress peer) throws IOException {
        IntByReference metric = new IntByReference();
        int result = vector.extension("av_ops 1", FI_USNIC_OPS_AV__GET_DISTANCE)
                .invokeInt(new Object[] {vector.pointer(), Structs.socketAddress(peer), metric});
        vector.library().check(result, "get_distance");
        return metric.getValue() >= 0;
    }

    static UsnicDevice describe(Fid fabric) throws IOException {
        try (Memory info = Structs.zeroed()) {
            int result = fabric.extension("fabric_ops 1", FI_USNIC_OPS_FABRIC__GETINFO)
                    .invokeInt(new Object[] {INFO_VERSION, fabric.pointer(), info});
            fabric.library().check(result, "reading a usNIC device's information");
            if (info.getInt(FI_USNIC_INFO__UI_VERSION) < INFO_VERSION) {
                throw new TransportException("the usnic provider is too old to describe its devices", "update it");
            }
            return new UsnicDevice(
                    text(info, V2__DEVNAME, NAME_SIZE),
                    text(info, V2__IFNAME, NAME_SIZE),
                    HexFormat.ofDelimiter(":").formatHex(info.getByteArray(V2__MAC_ADDR, 6)),
                    address(info, V2__IPADDR_BE),
                    address(info, V2__NETMASK_BE),
                    info.getInt(V2__PREFIXLEN),
                    info.getInt(V2__MTU),
                    info.getByte(V2__LINK_UP) != 0,
                    unsigned(info, V2__LINK_SPEED),
                    model(info),
                    resources(info),
                    takeCapabilities(info));
        }
    }

    private static UsnicDevice.Model model(Pointer info) {
        return new UsnicDevice.Model(
                Structs.textAt(info, V2__PID),
                Structs.textAt(info, V2__NICNAME),
                unsigned(info, V2__DEVICE_ID),
                unsigned(info, V2__VENDOR_ID),
                unsigned(info, V2__VENDOR_PART_ID),
                text(info, V2__FIRMWARE, FIRMWARE_SIZE));
    }

    private static UsnicDevice.Resources resources(Pointer info) {
        return new UsnicDevice.Resources(
                unsigned(info, V2__NUM_VF),
                unsigned(info, V2__CQ_PER_VF),
                unsigned(info, V2__QP_PER_VF),
                unsigned(info, V2__INTR_PER_VF),
                unsigned(info, V2__MAX_CQ),
                unsigned(info, V2__MAX_CQE),
                unsigned(info, V2__MAX_QP),
                unsigned(info, V2__MAX_SEND_CREDITS),
                unsigned(info, V2__MAX_RECV_CREDITS));
    }

    /** The array and its entries are the caller's to free; the names are static. */
    private static Map<String, Boolean> takeCapabilities(Pointer info) {
        Map<String, Boolean> capabilities = new LinkedHashMap<>();
        Pointer array = info.getPointer(V2__CAPS);
        if (array != null) {
            for (Pointer entry : array.getPointerArray(0)) {
                capabilities.put(
                        Structs.textAt(entry, FI_USNIC_CAP__UC_CAPABILITY),
                        entry.getInt(FI_USNIC_CAP__UC_PRESENT) != 0);
                Native.free(Pointer.nativeValue(entry));
            }
            Native.free(Pointer.nativeValue(array));
        }
        return capabilities;
    }

    private static String text(Pointer info, int offset, int size) {
        return Native.toString(info.getByteArray(offset, size), StandardCharsets.UTF_8);
    }

    private static Optional<Inet4Address> address(Pointer info, int offset) {
        return Optional.of(Structs.ipv4(info.getByteArray(offset, 4))).filter(address -> !address.isAnyLocalAddress());
    }

    private static long unsigned(Pointer info, int offset) {
        return Integer.toUnsignedLong(info.getInt(offset));
    }
}
