package dev.weft.cli.raweth;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that describe the frames, with perftest's names and meanings. */
final class FrameOptions {
    @Option(
            names = {"-d", "--device"},
            required = true,
            paramLabel = "INTERFACE",
            description = "The network device, such as eth0.")
    String device = "";

    @Option(
            names = {"-B", "--source_mac"},
            paramLabel = "MAC",
            description = "This end's MAC address (default: the device's).")
    @Nullable
    String ownMac;

    @Option(
            names = {"-E", "--dest_mac"},
            paramLabel = "MAC",
            description = "The other end's MAC address, which a client needs.")
    @Nullable
    String peerMac;

    @Option(
            names = {"-j", "--source_ip"},
            paramLabel = "IP",
            description = "The client's IP address, on both ends.")
    @Nullable
    String clientIp;

    @Option(
            names = {"-J", "--dest_ip"},
            paramLabel = "IP",
            description = "The server's IP address, on both ends.")
    @Nullable
    String serverIp;

    @Option(
            names = {"-k", "--source_port"},
            paramLabel = "PORT",
            description = "The client's port, on both ends.")
    @Nullable
    Integer clientPort;

    @Option(
            names = {"-K", "--dest_port"},
            paramLabel = "PORT",
            description = "The server's port, on both ends.")
    @Nullable
    Integer serverPort;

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

    @Option(names = "--tos", paramLabel = "N", description = "The type of service or traffic class (default: 0).")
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

    @Option(names = "--promiscuous", description = "Also take frames that are sent to other MAC addresses.")
    boolean promiscuous;
}
