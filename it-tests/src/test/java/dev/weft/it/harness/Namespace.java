package dev.weft.it.harness;

import java.util.List;

/** One host of a {@link Network}. Run programs on it with {@link Command#on}. */
public final class Namespace {
    /** Only root has the network tools on its path. */
    static final String PATH = System.getenv("PATH") + ":/usr/sbin:/sbin";

    private final long holderPid;
    private final List<String> entry;

    Namespace(long holderPid, List<String> entry) {
        this.holderPid = holderPid;
        this.entry = List.copyOf(entry);
    }

    /** Returns a process that lives on this host, whose /proc entry leads to its namespaces. */
    public long holderPid() {
        return holderPid;
    }

    List<String> entry() {
        return entry;
    }

    /** Runs shell commands here, each of which must succeed, and returns their output. */
    public String sh(String... commands) {
        return Command.of("sh", "-ec", String.join("\n", commands))
                .env("PATH", PATH)
                .on(this)
                .run()
                .expectStatus(0)
                .out();
    }

    /** Joins this host to another by a veth pair, and returns once both ends are up. An address may be empty. */
    public void link(String device, String address, Namespace other, String otherDevice, String otherAddress) {
        sh("ip link add name " + device + " type veth peer name " + otherDevice + " netns " + other.holderPid);
        bringUp(device, address);
        other.bringUp(otherDevice, otherAddress);
        awaitUp(device);
        other.awaitUp(otherDevice);
    }

    /** Adds a bridge with {@code ports} as its members. The address may be empty. */
    public void bridge(String name, String address, String... ports) {
        sh("ip link add name " + name + " type bridge");
        for (String port : ports) {
            sh("ip link set dev " + port + " master " + name);
        }
        bringUp(name, address);
        if (ports.length > 0) {
            awaitUp(name);
        }
    }

    private void bringUp(String device, String address) {
        sh(
                address.isEmpty() ? "" : "ip address add " + address + " dev " + device,
                "ip link set dev " + device + " up");
    }

    /** Waits until the kernel has noticed the device's carrier, before which it drops what is sent. */
    public void awaitUp(String device) {
        Wait.until(() -> sh("ip link show dev " + device).contains("state UP"), () -> device + " is not up");
    }

    /** Silently drops every frame that arrives on {@code device}. Do it on both ends for a full cut. */
    public void cut(String device) {
        filter(device, "drop");
    }

    /** Silently drops that share of the frames that arrive on {@code device}. */
    public void lose(String device, int percent) {
        filter(device, "numgen random mod 100 lt " + percent + " drop");
    }

    /** Undoes {@link #cut}, {@link #lose} or {@link #filter}. */
    public void restore(String device) {
        filter(device, "");
    }

    /** Replaces the nftables rule for frames that arrive on {@code device}. */
    public void filter(String device, String rule) {
        nft("""
                table netdev on_DEVICE
                delete table netdev on_DEVICE
                table netdev on_DEVICE {
                  chain arriving {
                    type filter hook ingress device "DEVICE" priority 0
                    RULE
                  }
                }""".replace("DEVICE", device).replace("RULE", rule));
    }

    /** Loads an nftables script. */
    public void nft(String script) {
        sh("nft -f - <<'END'", script, "END");
    }
}
