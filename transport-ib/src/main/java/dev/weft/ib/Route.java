package dev.weft.ib;

import dev.weft.spi.Reachability;
import dev.weft.verbs.AddressVector;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/**
 * What two ports have in common. Finding it is the test of reachability.
 *
 * @param local this end
 * @param remote the other end
 * @param gid the positions of the chosen GIDs in the two addresses
 * @param partition the positions of the chosen partition keys
 */
record Route(LocalPort local, IbAddress remote, Choice gid, Choice partition) {
    private static final int FULL_MEMBER = 0x8000;
    private static final int HOP_LIMIT = 255;
    private static final int FIRST_ROCE_SOURCE_PORT = 0xc000;

    record Choice(int here, int there) {}

    static Route between(LocalPort local, IbAddress remote) throws NoRoute {
        IbAddress own = local.address();
        if (own.isRoce() != remote.isRoce()) {
            throw new NoRoute(
                    "link-layer",
                    "this port is " + linkLayer(own) + " and the peer's is " + linkLayer(remote),
                    "use ports of one kind, or set both to one link type");
        }
        Choice gid = own.isRoce() ? chooseRoceGids(local, remote) : checkSubnet(local, remote);
        return new Route(local, remote, gid, choosePartition(own, remote));
    }

    private static String linkLayer(IbAddress address) {
        return address.isRoce() ? "Ethernet (RoCE)" : "InfiniBand";
    }

    private static Choice checkSubnet(LocalPort local, IbAddress remote) throws NoRoute {
        long here = local.address().gids().get(0).prefix();
        long there = remote.gids().get(0).prefix();
        if (here != there && !local.routed()) {
            throw new NoRoute(
                    "subnet",
                    "the subnet prefix is " + Gid.formatHalf(here) + " here and " + Gid.formatHalf(there)
                            + " at the peer",
                    "if an InfiniBand router joins the two subnets, set ib.routed = true");
        }
        int lmc = Math.min(local.address().lmc(), remote.lmc());
        if (local.pathBits() >> lmc != 0) {
            throw new NoRoute(
                    "path-bits",
                    "ib.path-bits is " + local.pathBits() + ", but one of the ports has an LMC of " + lmc,
                    "lower ib.path-bits, or raise the LMC in the subnet manager");
        }
        return new Choice(0, 0);
    }

    /** Takes the best shared version; then a pair on one subnet, the best shared family, and the closest addresses. */
    private static Choice chooseRoceGids(LocalPort local, IbAddress remote) throws NoRoute {
        IbAddress own = local.address();
        List<Choice> possible = new ArrayList<>();
        boolean sharesVersion = false;
        for (int here = 0; here < own.gids().size(); here++) {
            for (int there = 0; there < remote.gids().size(); there++) {
                Gid from = own.gids().get(here);
                Gid to = remote.gids().get(there);
                if (from.roceVersion() == to.roceVersion()) {
                    sharesVersion = true;
                    // Version 1 has no IP header, so its GIDs are just names.
                    if (from.roceVersion() == 1 || from.isIpv4() == to.isIpv4()) {
                        possible.add(new Choice(here, there));
                    }
                }
            }
        }
        if (!sharesVersion) {
            throw new NoRoute(
                    "roce-version",
                    "this port has only RoCE v" + own.gids().get(0).roceVersion() + " and the peer's only RoCE v"
                            + remote.gids().get(0).roceVersion(),
                    "enable one RoCE version on both adapters, and check ib.gid-index");
        }
        Function<Choice, Gid> from = choice -> own.gids().get(choice.here());
        Function<Choice, Gid> to = choice -> remote.gids().get(choice.there());
        Comparator<Choice> bestFirst = Comparator.<Choice>comparingInt(
                        it -> -from.apply(it).roceVersion())
                .thenComparing(it -> !local.sharesSubnet(it.here(), to.apply(it)))
                .thenComparing(it -> from.apply(it).family() != to.apply(it).family())
                .thenComparing(it -> from.apply(it).family())
                .thenComparingInt(it -> -from.apply(it).leadingBitsSharedWith(to.apply(it)));
        return possible.stream()
                .min(bestFirst)
                .orElseThrow(() -> new NoRoute(
                        "ip-family",
                        "RoCE v2 has only " + family(own) + " here and only " + family(remote) + " at the peer",
                        "give both ports an address of one family, and check ib.gid-index"));
    }

    private static String family(IbAddress address) {
        return address.gids().get(0).isIpv4() ? "IPv4" : "IPv6";
    }

    private static Choice choosePartition(IbAddress own, IbAddress remote) throws NoRoute {
        boolean bothLimited = false;
        for (int here = 0; here < own.partitions().size(); here++) {
            for (int there = 0; there < remote.partitions().size(); there++) {
                int from = own.partitions().get(here);
                int to = remote.partitions().get(there);
                if (((from ^ to) & ~FULL_MEMBER) == 0) {
                    if (((from | to) & FULL_MEMBER) != 0) {
                        return new Choice(here, there);
                    }
                    bothLimited = true;
                }
            }
        }
        throw new NoRoute(
                "partition",
                (bothLimited
                                ? "both ports are only limited members of the partitions that they share"
                                : "the ports share no partition")
                        + " (" + own.formatPartitions() + " here, " + remote.formatPartitions() + " at the peer)",
                "have the subnet manager put both in one partition, one as a full member, and check ib.partition-key");
    }

    Gid localGid() {
        return local.address().gids().get(gid.here());
    }

    Gid remoteGid() {
        return remote.gids().get(gid.there());
    }

    int partitionIndex() {
        return local.partitionIndices().get(partition.here());
    }

    int mtu() {
        return Math.min(local.address().mtus().get(gid.here()), remote.mtus().get(gid.there()));
    }

    /** Ranks a pair on one rail ahead of those across rails. */
    Reachability verdict() {
        if (isOnOneSubnet()) {
            return Reachability.plausible(toString());
        }
        // Link-local addresses show nothing either way.
        return local.routed() || localGid().family() == Gid.Family.LINK_LOCAL
                ? Reachability.routed(toString())
                : Reachability.lastResort(this + ", though that is another subnet and this port has no router");
    }

    private boolean isOnOneSubnet() {
        return remote.isRoce()
                ? local.sharesSubnet(gid.here(), remoteGid())
                : localGid().prefix() == remoteGid().prefix();
    }

    /** Returns this end as the peer should address it. */
    IbAddress source() {
        return local.address()
                .narrowedTo(localGid(), local.address().partitions().get(partition.here()));
    }

    AddressVector vector(int serviceLevel, int trafficClass) {
        Gid to = remoteGid();
        boolean global = remote.isRoce()
                || to.prefix() != localGid().prefix()
                || local.address().requiresGlobalRoute()
                || remote.requiresGlobalRoute();
        int pathBits = remote.isRoce() ? 0 : local.pathBits();
        return new AddressVector(
                local.number(),
                remote.isRoce() ? FIRST_ROCE_SOURCE_PORT : remote.lid() | pathBits,
                serviceLevel,
                pathBits,
                global
                        ? new AddressVector.GlobalRoute(
                                to.prefix(), to.id(), local.gidIndices().get(gid.here()), HOP_LIMIT, trafficClass)
                        : null);
    }

    String localEnd() {
        return remote.isRoce()
                ? localGid().toString()
                : "lid " + local.address().lid();
    }

    String remoteEnd() {
        return remote.isRoce() ? remoteGid().toString() : "lid " + remote.lid();
    }

    @Override
    public String toString() {
        String medium = remote.isRoce()
                ? "RoCE v" + localGid().roceVersion() + " from GID index "
                        + local.gidIndices().get(gid.here())
                : isOnOneSubnet() ? "the same subnet prefix" : "a routed subnet";
        return medium + " to " + remoteEnd() + ", partition " + source().formatPartitions() + ", MTU " + mtu();
    }
}
