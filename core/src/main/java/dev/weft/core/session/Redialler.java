package dev.weft.core.session;

import dev.weft.PathReport;
import java.util.List;

/** Finds new links for a session that this node dialled. The session calls it on its worker. */
public interface Redialler {
    /** Says that the link is gone, whether the peer's host closed or reset it, and how slow it was. */
    void onLinkLost(String cause, boolean closedByPeer, long roundTripNanos);

    /** Says, again and again, that the link is silent. It is kept until another answers. */
    void onSuspect(String cause, long roundTripNanos);

    /** Says, again and again, that the link is silent while a rail is heard, so that the peer is not just paused. */
    void onCut(String cause);

    /** Says that {@link #onCut} no longer holds: the link is heard again, or the rails are gone. */
    void onCutDisproved();

    /** Says, again and again, that much is being moved and that there is room for another rail. */
    void onBulk();

    /** Says that the current link has answered. */
    void onAnswer();

    /** Returns whether the peer's host has been dialled in vain by a transport on which a paused process still connects. */
    boolean isHostGone();

    /** Returns whether the current path leaves this host, and so can fall silent. */
    boolean canBeCut();

    /** Asks for a link by which the listener can report a cut, and returns whether probes of the idle link can stop. */
    boolean relyOnStandby();

    /** Returns whether another node answers where the peer did. */
    boolean isPeerReplaced();

    /** Returns what the last search found, for an error message; empty if there was none. */
    List<PathReport> lastSearch();

    /** Says that no more links are needed. */
    void stop();
}
