package dev.weft.raweth;

import dev.weft.Setting;
import dev.weft.Settings;
import dev.weft.linux.Linux;
import dev.weft.raweth.frame.Ethernet;
import dev.weft.raweth.io.Backend;
import dev.weft.raweth.packet.PacketBackend;
import dev.weft.raweth.verbs.Adapter;
import dev.weft.raweth.verbs.VerbsBackend;
import dev.weft.spi.Host;
import dev.weft.spi.TransportException;
import dev.weft.verbs.Verbs;
import java.util.List;
import java.util.Optional;

/** The settings of raw Ethernet, which the transport and the command's tools share. */
public final class RawEthSettings {
    public static final Setting<String> BACKEND = Setting.choice(
                    "raweth.backend",
                    List.of("packet", "verbs"),
                    "How frames reach the wire: through AF_PACKET rings on any device, or a raw-packet queue pair.")
            .withDefault("packet");
    public static final Setting<Long> RING_SIZE = Setting.size(
                    "raweth.ring-size",
                    128 << 10,
                    1 << 30,
                    "The receive queue of each endpoint. Its send queue takes a quarter as much again.")
            .withDefault(4L << 20);
    static final Setting<Integer> ETHER_TYPE = Setting.integer(
                    "raweth.ether-type",
                    Ethernet.MIN_TYPE,
                    0xFFFF,
                    "The EtherType of the frames, the same on both ends. The default is 0x88B5.")
            .withDefault(0x88B5)
            .checkedBy(Ethernet::checkType);
    static final Setting<Integer> VLAN = Setting.integer(
                    "raweth.vlan", 0, 4094, "The VLAN id with which frames are tagged; 0 leaves them untagged.")
            .withDefault(0);
    static final Setting<Integer> VLAN_PRIORITY = Setting.integer(
                    "raweth.vlan-priority", 0, 7, "The priority in the tag, if raweth.vlan is set.")
            .withDefault(0);
    static final Setting<Integer> SPEED = Setting.integer(
            "raweth.speed-mbps", 1, 10_000_000, "The speed by which every device is ranked, whatever it reports.");
    static final Setting<List<String>> ADAPTERS = Setting.list(
                    "raweth.adapters",
                    "For verbs, the adapters of devices for which sysfs names none, as in eth0=mlx5_0:1.")
            .withDefault(List.of())
            .checkedBy(Adapter::parseAll);
    static final Setting<String> VERBS_LIBRARY = Setting.text(
                    "raweth.verbs-library", "For verbs, the name or the absolute path of libibverbs.")
            .withDefault(Verbs.SYSTEM_LIBRARY);

    static final List<Setting<?>> ALL =
            List.of(BACKEND, ETHER_TYPE, VLAN, VLAN_PRIORITY, RING_SIZE, SPEED, ADAPTERS, VERBS_LIBRARY);

    private RawEthSettings() {}

    /**
     * Returns the back end that the settings name. Any thread.
     *
     * @throws TransportException if this process cannot send raw frames
     */
    public static Backend backend(Settings settings, Host host) throws TransportException {
        boolean verbs = settings.get(BACKEND).equals("verbs");
        String question = "raweth.access." + settings.get(BACKEND);
        if (host.isSaved()) {
            host.savedAnswer(question);
        } else {
            host.ask(question, () -> requireAccess(verbs), granted -> "yes");
        }
        return verbs
                ? new VerbsBackend(host, settings.get(VERBS_LIBRARY), Adapter.parseAll(settings.get(ADAPTERS)))
                : new PacketBackend();
    }

    private static boolean requireAccess(boolean verbs) throws TransportException {
        Optional<String> problem = Linux.problem();
        if (problem.isPresent()) {
            throw new TransportException(problem.get(), Linux.remedy());
        }
        if (!verbs) {
            PacketBackend.checkAccess();
        }
        return true;
    }
}
