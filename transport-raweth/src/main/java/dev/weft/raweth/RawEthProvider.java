package dev.weft.raweth;

import dev.weft.Setting;
import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportContext;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.util.List;

/** Reliable messages in plain Ethernet frames, with no IP address. */
public final class RawEthProvider implements TransportProvider {
    /** Makes the plugin, which loads no native code until it is probed. */
    public RawEthProvider() {}

    @Override
    public String name() {
        return "raweth";
    }

    @Override
    public boolean isOptIn() {
        return true;
    }

    @Override
    public List<Setting<?>> settings() {
        return RawEthSettings.ALL;
    }

    @Override
    public List<String> hostFiles() {
        return List.of(
                "sys/class/net/*/dev_port",
                "sys/class/net/*/device/infiniband/*",
                "sys/class/infiniband/*/ports/*/gid_attrs/ndevs/0");
    }

    @Override
    public Transport probe(TransportContext context) throws IOException {
        return new RawEthTransport(
                context.settings(), context.host(), RawEthSettings.backend(context.settings(), context.host()));
    }

    @Override
    public Reachability reach(InterfaceDescription local, Address remote, Locality locality) {
        RawAddress here = RawAddress.of(local.addresses().get(0));
        RawAddress there = RawAddress.of(remote);
        if (locality == Locality.SAME_NAMESPACE && local.device().equals(remote.device())) {
            return Reachability.unreachable(
                    "same-device",
                    "both ends are on " + local.device() + ", and a device does not receive its own frames",
                    "use shm or tcp within one host");
        }
        if (here.etherType() != there.etherType()) {
            return Reachability.unreachable(
                    "ether-type-mismatch",
                    "this end uses EtherType 0x%04x and the peer 0x%04x".formatted(here.etherType(), there.etherType()),
                    "give both the same raweth.ether-type");
        }
        if (here.vlan() == there.vlan()) {
            return Reachability.plausible("the two devices may share an Ethernet segment");
        }
        String difference = "this end is " + tagging(here) + " and the peer " + tagging(there);
        return here.vlan() == 0 || there.vlan() == 0
                ? Reachability.plausible(difference + ", which works only if a switch adds and removes the tag")
                : Reachability.unreachable("vlan-mismatch", difference, "give both the same raweth.vlan");
    }

    private static String tagging(RawAddress address) {
        return address.vlan() == 0 ? "untagged" : "on VLAN " + address.vlan();
    }

    @Override
    public String format(Address address) {
        return RawAddress.of(address).toString();
    }
}
