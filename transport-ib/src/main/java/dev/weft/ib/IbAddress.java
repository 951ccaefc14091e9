package dev.weft.ib;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Where a port is. Packed, it is a version, flags for the fields present, the MTU and LMC, and then those fields.
 *
 * @param lid the base LID; 0 on RoCE
 * @param lmc how many low bits of the LID select a path
 * @param gids one on InfiniBand; the usable ones on RoCE, best first
 * @param partitions the usable partition keys, with their membership bits
 * @param mtus for each GID, in bytes; a VLAN's may be below its port's
 * @param requiresGlobalRoute whether the port demands a global route header
 * @param listener present if it can be dialled
 */
record IbAddress(
        int lid,
        int lmc,
        List<Gid> gids,
        List<Integer> partitions,
        List<Integer> mtus,
        boolean requiresGlobalRoute,
        @Nullable Listener listener) {
    static final int MOST_ENTRIES = 16;
    static final int LAST_UNICAST_LID = 0xbfff;

    private static final byte VERSION = 1;
    private static final long SITE_LOCAL_PREFIX = 0xfec0L << 48;
    private static final int HAS_LID_AND_GUID = 0x01;
    private static final int HAS_SUBNET = 0x02;
    private static final int HAS_PREFIX = 0x04;
    private static final int HAS_ROCE_GIDS = 0x08;
    private static final int HAS_LISTENER = 0x10;
    private static final int REQUIRES_GLOBAL_ROUTE = 0x20;
    private static final int HAS_FURTHER_MTUS = 0x40;

    /** Which fields an address needs. Even a link-local one has the GUID, for a peer that demands route headers. */
    enum Kind {
        LINK_LOCAL(HAS_LID_AND_GUID),
        SITE_LOCAL(HAS_LID_AND_GUID | HAS_SUBNET),
        GLOBAL(HAS_LID_AND_GUID | HAS_PREFIX),
        ROCE(HAS_ROCE_GIDS);

        private final int flags;

        Kind(int flags) {
            this.flags = flags;
        }
    }

    /**
     * What takes requests for links.
     *
     * @param id random, so that a later owner of the same queue pair numbers refuses
     * @param queuePairs a datagram pair for each of the address's partitions
     */
    record Listener(long id, List<Integer> queuePairs) {}

    IbAddress {
        gids = List.copyOf(gids);
        partitions = List.copyOf(partitions);
        mtus = List.copyOf(mtus);
        require(!gids.isEmpty() && gids.size() <= MOST_ENTRIES, "it has no GID, or too many");
        require(!partitions.isEmpty() && partitions.size() <= MOST_ENTRIES, "it has no partition key, or too many");
        require(
                mtus.size() == gids.size() && mtus.stream().allMatch(IbAddress::isMtu) && lmc >= 0 && lmc <= 7,
                "its MTU or LMC is impossible");
        if (gids.get(0).roceVersion() == 0) {
            require(gids.size() == 1 && lid > 0 && lid <= LAST_UNICAST_LID, "InfiniBand needs one GID and a LID");
        } else {
            require(
                    lid == 0 && gids.stream().allMatch(gid -> gid.roceVersion() == 1 || gid.roceVersion() == 2),
                    "RoCE has GIDs of version 1 or 2, and no LID");
        }
    }

    static boolean isMtu(int bytes) {
        return bytes >= 256 && bytes <= 4096 && Integer.bitCount(bytes) == 1;
    }

    Kind kind() {
        Gid first = gids.get(0);
        if (first.roceVersion() != 0) {
            return Kind.ROCE;
        }
        if (first.prefix() == Gid.LINK_LOCAL_PREFIX) {
            return Kind.LINK_LOCAL;
        }
        return (first.prefix() & ~0xffffL) == SITE_LOCAL_PREFIX ? Kind.SITE_LOCAL : Kind.GLOBAL;
    }

    boolean isRoce() {
        return kind() == Kind.ROCE;
    }

    IbAddress listeningAt(Listener at) {
        return new IbAddress(lid, lmc, gids, partitions, mtus, requiresGlobalRoute, at);
    }

    /** Returns this address with nothing left to choose. */
    IbAddress narrowedTo(Gid gid, int partition) {
        return new IbAddress(
                lid,
                lmc,
                List.of(gid),
                List.of(partition),
                List.of(mtus.get(gids.indexOf(gid))),
                requiresGlobalRoute,
                null);
    }

    byte[] pack() {
        ByteBuffer out = ByteBuffer.allocate(512);
        int flags = kind().flags
                | (listener == null ? 0 : HAS_LISTENER)
                | (Set.copyOf(mtus).size() > 1 ? HAS_FURTHER_MTUS : 0)
                | (requiresGlobalRoute ? REQUIRES_GLOBAL_ROUTE : 0);
        out.put(VERSION).put((byte) flags).put((byte) (Integer.numberOfTrailingZeros(mtus.get(0)) << 4 | lmc));
        Gid first = gids.get(0);
        if ((flags & HAS_SUBNET) != 0) {
            out.putShort((short) first.prefix());
        }
        if ((flags & HAS_PREFIX) != 0) {
            out.putLong(first.prefix());
        }
        if ((flags & HAS_LID_AND_GUID) != 0) {
            out.putShort((short) lid).putLong(first.id());
        } else {
            out.put((byte) gids.size());
            gids.forEach(gid -> gid.pack(out));
        }
        out.put((byte) partitions.size());
        partitions.forEach(key -> out.putShort(key.shortValue()));
        if (listener != null) {
            out.putLong(listener.id());
            listener.queuePairs().forEach(out::putInt);
        }
        if ((flags & HAS_FURTHER_MTUS) != 0) {
            mtus.stream().skip(1).forEach(mtu -> out.put((byte) Integer.numberOfTrailingZeros(mtu)));
        }
        return Arrays.copyOf(out.array(), out.position());
    }

    /** Reads what {@link #pack} wrote, or throws {@link IllegalArgumentException}. Later releases may append. */
    static IbAddress unpack(byte[] bytes) {
        try {
            return unpack(ByteBuffer.wrap(bytes));
        } catch (BufferUnderflowException e) {
            throw new IllegalArgumentException("malformed ib address: it is cut short", e);
        }
    }

    private static IbAddress unpack(ByteBuffer in) {
        require(in.get() == VERSION, "its version is unknown");
        int flags = in.get();
        int sizes = Byte.toUnsignedInt(in.get());
        long prefix = Gid.LINK_LOCAL_PREFIX;
        if ((flags & HAS_SUBNET) != 0) {
            prefix = SITE_LOCAL_PREFIX | in.getChar();
        }
        if ((flags & HAS_PREFIX) != 0) {
            prefix = in.getLong();
        }
        int lid = 0;
        List<Gid> gids = new ArrayList<>();
        if ((flags & HAS_LID_AND_GUID) != 0) {
            lid = in.getChar();
            gids.add(new Gid(prefix, in.getLong(), 0));
        }
        if ((flags & HAS_ROCE_GIDS) != 0) {
            gids.addAll(repeat(in.get(), () -> Gid.unpack(in)));
        }
        List<Integer> partitions = repeat(in.get(), () -> (int) in.getChar());
        Listener listener =
                (flags & HAS_LISTENER) == 0 ? null : new Listener(in.getLong(), repeat(partitions.size(), in::getInt));
        List<Integer> mtus = new ArrayList<>(List.of(1 << (sizes >> 4)));
        mtus.addAll(repeat(gids.size() - 1, () -> (flags & HAS_FURTHER_MTUS) != 0 ? 1 << in.get() : mtus.get(0)));
        return new IbAddress(lid, sizes & 0xf, gids, partitions, mtus, (flags & REQUIRES_GLOBAL_ROUTE) != 0, listener);
    }

    private static <T> List<T> repeat(int count, Supplier<T> next) {
        List<T> all = new ArrayList<>();
        while (all.size() < count) {
            all.add(next.get());
        }
        return all;
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalArgumentException("malformed ib address: " + otherwise);
        }
    }

    String formatPartitions() {
        return partitions.stream().map(key -> "0x%04x".formatted(key)).collect(Collectors.joining(","));
    }

    String formatGids() {
        return gids.stream()
                .map(gid -> isRoce() ? gid + " (RoCE v" + gid.roceVersion() + ")" : gid.toString())
                .collect(Collectors.joining(", "));
    }

    @Override
    public String toString() {
        return (isRoce() ? "" : "lid " + lid + " ") + "gid " + formatGids() + " pkey " + formatPartitions() + " mtu "
                + mtus.stream().distinct().map(String::valueOf).collect(Collectors.joining(","));
    }
}
