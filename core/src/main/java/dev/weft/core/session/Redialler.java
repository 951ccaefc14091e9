package dev.weft.core.session;

import dev.weft.PathReport;
import java.util.List;

/** Finds new links for a session that this node dialled. The session calls it on its worker. */
public interface Redialler {
    /** Says that the link is gone, and whether the peer's host closed or reset it. */
    void onLinkLost(String cause, boolean closedByPeer);

    /** Says, again and again, that the link is silent. It is kept until another answers. */
    void onSuspect(String cause);

    /** Says that the current link has answered. */
    void onAnswer();

    /** Returns whether the peer's host has been dialled in vain by a transport on which a paused process still connects. */
    boolean isHostGone();

    /** Returns whether the current path leaves this host, and so can fall silent. */
    boolean canBeCut();

    /** Returns whether another node answers where the peer did. */
    boolean isPeerReplaced();

    /** Returns what the last search found, for an error message; empty if there was none. */
    List<PathReport> lastSearch();

    /** Says that no more links are needed. */
    void stop();
}
