package dev.weft.cli.raweth;

import dev.weft.cli.CommandFailure;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The flags that describe the frames, with perftest's names and meanings. */
final class FrameOptions {
    @Spec(Spec.Target.MIXEE)
    @SuppressWarnings("NullAway.Init")
    CommandSpec tool;

    @Option(
            names = {"-d", "--ib-dev", "--device"},
            paramLabel = "DEVICE",
            description = "The network device, such as eth0, or its RDMA adapter (default: the first adapter).")
    @Nullable
    String device;

    @Option(
            names = {"-i", "--ib-port"},
            paramLabel = "N",
            description = "The RDMA adapter's port (default: 1).")
    int adapterPort = 1;

    @Option(
            names = {"-B", "--source_mac", "--local_mac"},
            paramLabel = "MAC",
            description = "This end's MAC address (default: the device's).")
    @Nullable
    String ownMac;

    @Option(
            names = {"-E", "--dest_mac", "--remote_mac"},
            paramLabel = "MAC",
            description = "The other end's MAC address, which a client needs.")
    @Nullable
    String peerMac;

    @Option(
            names = {"-j", "--source_ip", "--client_ip"},
            paramLabel = "IP",
            description = "The client's IP address, on both ends.")
    @Nullable
    String clientIp;

    @Option(
            names = {"-J", "--dest_ip", "--server_ip"},
            paramLabel = "IP",
            description = "The server's IP address, on both ends.")
    @Nullable
    String serverIp;

    @Option(
            names = {"-k", "--source_port", "--client_port"},
            paramLabel = "PORT",
            description = "The client's port, on both ends.")
    @Nullable
    Integer clientPort;

    @Option(
            names = {"-K", "--dest_port", "--server_port"},
            paramLabel = "PORT",
            description = "The server's port, on both ends.")
    @Nullable
    Integer serverPort;

    @Option(names = "--local_ip", paramLabel = "IP", description = "This end's IP address, in place of -j or -J.")
    @Nullable
    String localIp;

    @Option(names = "--remote_ip", paramLabel = "IP", description = "The other end's.")
    @Nullable
    String remoteIp;

    @Option(names = "--local_port", paramLabel = "PORT", description = "This end's port, in place of -k or -K.")
    @Nullable
    Integer localPort;

    @Option(names = "--remote_port", paramLabel = "PORT", description = "The other end's.")
    @Nullable
    Integer remotePort;

    @Option(
            names = {"-Y", "--ethertype"},
            paramLabel = "HEX",
            description = "The EtherType (default: that of IP; without IP, the payload's length).")
    @Nullable
    String etherType;

    @Option(
            names = {"-L", "--hop_limit"},
            paramLabel = "N",
            description = "The time to live or hop limit (default: 64).")
    @Nullable
    Integer hopLimit;

    @Option(
            names = {"-T", "--tos"},
            paramLabel = "N",
            description = "The type of service or traffic class (default: 0).")
    @Nullable
    Integer tos;

    @Option(names = "--flow_label", paramLabel = "N", description = "The IPv6 flow label (default: 0).")
    @Nullable
    Integer flowLabel;

    @Option(names = "--tcp", description = "Put the ports in a TCP header instead of UDP.")
    boolean tcp;

    @Option(names = "--raw_ipv6", description = "Insist on IPv6; -j and -J decide the family.")
    boolean ipv6;

    @Option(names = "--vlan_en", description = "Tag the frames.")
    boolean tagged;

    @Option(names = "--vlan_id", paramLabel = "N", description = "The tag's VLAN id (default: 1); implies --vlan_en.")
    @Nullable
    Integer vlanId;

    @Option(
            names = "--vlan_pcp",
            paramLabel = "N",
            description = "The tag's priority (default: 1), or 8 to rotate; implies --vlan_en.")
    @Nullable
    Integer vlanPriority;

    @Option(names = "--flows", paramLabel = "N", description = "Use N flows in turn; flow i adds i to both ports.")
    int flows = 1;

    @Option(names = "--flows_burst", paramLabel = "N", description = "Send N frames of each flow in a row.")
    int flowsBurst = 1;

    @Option(names = "--promiscuous", description = "Also take frames that are sent to other MAC addresses.")
    boolean promiscuous;

    /** Turns the local and remote addresses and ports into the client's and the server's. */
    void placeEnds(boolean isClient) {
        if (Stream.of(localIp, remoteIp, localPort, remotePort).allMatch(Objects::isNull)) {
            return;
        }
        if (Stream.of(clientIp, serverIp, clientPort, serverPort).anyMatch(Objects::nonNull)) {
            throw CommandFailure.usage("-j, -J, -k and -K do not mix with --local_ip, --remote_ip and their ports");
        }
        clientIp = isClient ? localIp : remoteIp;
        serverIp = isClient ? remoteIp : localIp;
        clientPort = isClient ? localPort : remotePort;
        serverPort = isClient ? remotePort : localPort;
        localIp = remoteIp = null;
        localPort = remotePort = null;
    }
}
