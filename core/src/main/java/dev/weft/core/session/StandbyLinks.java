package dev.weft.core.session;

import dev.weft.core.link.Channel;
import dev.weft.core.tls.Identity;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameHeader;
import dev.weft.core.wire.FrameParser;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * The links that diallers keep on other wires, by which a listener's worker tells them that a session gets no answer. Each
 * belongs to a session, which bounds their number and their life, and serves all sessions of that peer. Worker's thread
 * only.
 */
public final class StandbyLinks {
    /** The epoch of an {@code ATTACH} that makes such a link. */
    public static final int EPOCH = 0;

    private final Map<Session, Link> lastBySession = new HashMap<>();
    private final Map<UUID, Set<Link>> openByPeer = new HashMap<>();

    StandbyLinks() {}

    /** Returns what names a session on such a link. The token would let whoever reads it take the session over. */
    public static long tagOf(Session session) {
        return session.token().getMostSignificantBits() ^ session.token().getLeastSignificantBits();
    }

    /** Takes over {@code channel}, whose dialler has shown the token of {@code session}. */
    public void add(Session session, Channel channel) {
        UUID peer = session.peer().nodeId();
        Link link = new Link(session, channel);
        channel.handTo(link);
        openByPeer.computeIfAbsent(peer, id -> new LinkedHashSet<>()).add(link);
        channel.whenClosed(() -> openByPeer.computeIfPresent(peer, (id, open) -> {
            open.remove(link);
            return open.isEmpty() ? null : open;
        }));
        Link before = lastBySession.put(session, link);
        if (before != null) {
            before.channel.close();
        } else {
            session.whenOver(() -> forget(session));
        }
    }

    /** Asks the dialler of {@code session} to check its link, if there is a way to ask. */
    void nudge(Session session) {
        for (Link link : List.copyOf(openByPeer.getOrDefault(session.peer().nodeId(), Set.of()))) {
            if (Identity.continues(link.owner.peer(), session.peer())) {
                link.send(
                        ByteBuffer.allocate(Long.BYTES).putLong(tagOf(session)).array());
            }
        }
    }

    private void forget(Session session) {
        Link last = lastBySession.remove(session);
        if (last != null) {
            last.channel.close();
        }
    }

    private record Link(Session owner, Channel channel) implements Channel.Owner {
        /** A link that is not read must not gather frames. */
        void send(byte[] body) {
            if (!channel.isBlocked()) {
                channel.send(Frame.of(Frame.PROBE, body));
            }
        }

        @Override
        public void onHeader(FrameHeader header) throws ProtocolException {
            if (header.type != Frame.PROBE || header.length != 0) {
                throw FrameParser.unexpected(header.type);
            }
        }

        @Override
        public void onFrame(int type, int flags, byte[] body) {
            send(body);
        }

        @Override
        public void onLost(IOException cause) {
            channel.close();
        }
    }
}
