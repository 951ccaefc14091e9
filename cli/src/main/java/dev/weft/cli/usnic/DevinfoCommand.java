package dev.weft.cli.usnic;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.Node;
import dev.weft.cli.CommandFailure;
import dev.weft.cli.CommonOptions;
import dev.weft.cli.ExitStatus;
import dev.weft.cli.Getopt;
import dev.weft.cli.Output;
import dev.weft.usnic.UsnicDevice;
import dev.weft.usnic.UsnicDevices;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code weft usnic-devinfo}. */
@Command(
        name = "usnic-devinfo",
        modelTransformer = Getopt.class,
        description = "Describe the Cisco usNIC devices, like usnic_devinfo.")
public final class DevinfoCommand implements Callable<Integer> {
    private static final Pattern DEVICE = Pattern.compile("(?:usnic_)?([0-9]{1,9})");

    /** What udev makes of {@code usnic_0}, such as {@code usnicp6s0}. */
    private static final Pattern RENAMED = Pattern.compile("usnic_?[a-z][\\w-]*");

    @Mixin
    CommonOptions options = new CommonOptions();

    @Option(names = "-b", description = "Print one line for each device.")
    boolean brief;

    @Option(names = "-d", paramLabel = "N|NAME", description = "Show only this device.")
    @Nullable
    String device;

    @Override
    public Integer call() throws IOException {
        Optional<String> wanted = Optional.ofNullable(device).map(DevinfoCommand::deviceName);
        List<UsnicDevice> all;
        try (Node node = options.open()) {
            all = UsnicDevices.list(node.settings());
        }
        if (all.isEmpty()) {
            throw CommandFailure.failed("no usNIC device was found. Remedy: on a Cisco VIC, enable usNIC on a vNIC,"
                    + " load the usnic_verbs module, and allow access to /dev/infiniband");
        }
        List<UsnicDevice> shown = all.stream()
                .filter(found -> found.name().equals(wanted.orElse(found.name())))
                .toList();
        if (shown.isEmpty()) {
            throw CommandFailure.failed("there is no device " + wanted.orElseThrow() + ", only "
                    + all.stream().map(UsnicDevice::name).collect(Collectors.joining(", ")));
        }
        print(shown, options.output());
        return ExitStatus.OK;
    }

    private static String deviceName(String text) {
        if (RENAMED.matcher(text).matches()) {
            return text;
        }
        Matcher number = DEVICE.matcher(text);
        if (!number.matches()) {
            throw CommandFailure.usage("'" + text
                    + "' does not name a usNIC device: -d takes N or usnic_N, where N is a number from 0 up,"
                    + " or a name such as usnicp6s0");
        }
        return "usnic_" + Integer.parseInt(number.group(1));
    }

    private void print(List<UsnicDevice> devices, Output output) {
        ObjectNode document = Output.object();
        ArrayNode entries = document.putArray("devices");
        for (UsnicDevice shown : devices) {
            write(shown, entries.addObject());
            if (brief) {
                output.line(DeviceText.brief(shown));
            } else {
                output.line(shown.name() + ":");
                DeviceText.details(shown).forEach(output::tabbedLine);
            }
        }
        output.document(document);
    }

    private static void write(UsnicDevice device, ObjectNode json) {
        UsnicDevice.Model model = device.model();
        UsnicDevice.Resources resources = device.resources();
        json.put("name", device.name())
                .put("interface", device.networkDevice())
                .put("macAddress", device.macAddress())
                .put(
                        "ipAddress",
                        device.ipAddress().map(InetAddress::getHostAddress).orElse(null))
                .put(
                        "netmask",
                        device.netmask().map(InetAddress::getHostAddress).orElse(null))
                .put("prefixLength", device.prefixLength())
                .put("mtu", device.mtu())
                .put("linkUp", device.isLinkUp())
                .put("speedMbps", device.speedMbps())
                .put("productId", model.productId())
                .put("nicName", model.nicName())
                .put("deviceId", model.deviceId())
                .put("vendorId", model.vendorId())
                .put("vendorPartId", model.vendorPartId())
                .put("firmware", model.firmware())
                .put("vfs", resources.vfs())
                .put("cqPerVf", resources.cqPerVf())
                .put("qpPerVf", resources.qpPerVf())
                .put("interruptsPerVf", resources.interruptsPerVf())
                .put("maxCq", resources.maxCq())
                .put("maxCqEntries", resources.maxCqEntries())
                .put("maxQp", resources.maxQp())
                .put("maxSendCredits", resources.maxSendCredits())
                .put("maxRecvCredits", resources.maxRecvCredits());
        ObjectNode capabilities = json.putObject("capabilities");
        device.capabilities().forEach(capabilities::put);
    }
}
