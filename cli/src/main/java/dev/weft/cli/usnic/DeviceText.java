package dev.weft.cli.usnic;

import dev.weft.usnic.UsnicDevice;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** The two text forms of Cisco's {@code usnic_devinfo}. */
final class DeviceText {
    private static final String NO_IP = "<IP not set>";
    private static final String CAPABILITY_PREFIX = "USD_CAP_";
    private static final Set<String> HIDDEN = Set.of("CQ_SHARING", "CQ_INTR");
    private static final Map<String, String> LABELS =
            Map.of("MAP_PER_RES", "Map per res", "PIO", "PIO sends", "GRP_INTR", "CQ interrupts");

    private DeviceText() {}

    static String brief(UsnicDevice device) {
        UsnicDevice.Model model = device.model();
        String address = device.ipAddress()
                .map(ip -> format("%14s/%-2d ", ip.getHostAddress(), device.prefixLength()))
                .orElse(NO_IP + "    ");
        return format(
                "%8s: %5s %s %s%10s %10s %4s ",
                device.name(),
                device.networkDevice(),
                device.macAddress(),
                address,
                model.nicName().isEmpty() ? model.productId() : model.nicName(),
                model.firmware(),
                linkState(device));
    }

    /** Returns the lines under the device's name, without the tab that indents them. */
    static List<String> details(UsnicDevice device) {
        UsnicDevice.Model model = device.model();
        UsnicDevice.Resources resources = device.resources();
        String nicName = model.nicName().isEmpty() ? "" : " [" + model.nicName() + "]";
        List<String> lines = new ArrayList<>(List.of(
                field("Interface", device.networkDevice()),
                field("MAC Address", device.macAddress()),
                field(
                        "IP Address",
                        device.ipAddress().map(InetAddress::getHostAddress).orElse(NO_IP)),
                field(
                        "Netmask",
                        device.netmask().map(InetAddress::getHostAddress).orElse("<netmask not set>")),
                field("Prefix len", device.prefixLength()),
                field("MTU", device.mtu()),
                field("Link State", linkState(device)),
                field("Bandwidth", device.speedMbps() / 1000 + " Gb/s"),
                field("Device ID", format("%s%s [0x%04x]", model.productId(), nicName, model.deviceId())),
                field("Vendor ID", model.vendorId()),
                field("Vendor Part ID", model.vendorPartId()),
                field("Firmware", model.firmware()),
                field("VFs", resources.vfs()),
                field("CQ per VF", resources.cqPerVf()),
                field("QP per VF", resources.qpPerVf()),
                field("Interrupts per VF", resources.interruptsPerVf()),
                field("Max CQ", resources.maxCq()),
                field("Max CQ Entries", resources.maxCqEntries()),
                field("Max QP", resources.maxQp()),
                field("Max Send Credits", resources.maxSendCredits()),
                field("Max Recv Credits", resources.maxRecvCredits()),
                "Capabilities:"));
        device.capabilities().forEach((name, present) -> {
            String key = name.startsWith(CAPABILITY_PREFIX) ? name.substring(CAPABILITY_PREFIX.length()) : name;
            if (!HIDDEN.contains(key)) {
                lines.add(field("  " + LABELS.getOrDefault(key, name), present ? "yes" : "no"));
            }
        });
        return lines;
    }

    private static String linkState(UsnicDevice device) {
        return device.isLinkUp() ? "UP" : "DOWN";
    }

    private static String field(String label, Object value) {
        return format("%-25s%s", label + ":", value);
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private static String format(String format, Object... values) {
        return String.format(Locale.ROOT, format, values);
    }
}
