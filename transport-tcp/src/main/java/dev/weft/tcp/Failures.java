package dev.weft.tcp;

import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Reachability;
import dev.weft.spi.TransportException;
import java.io.EOFException;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.SocketTimeoutException;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;

/** Turns the JDK's socket errors into a cause and a remedy. Most of them differ only in the C library's words. */
final class Failures {
    private Failures() {}

    static TransportException ofListen(InetSocketAddress address, IOException cause) {
        String where = Addresses.text(address);
        String remedy = "";
        if (says(cause, "in use")) {
            remedy = "stop the program that listens there (ss -ltnp shows it), or choose another port";
        } else if (says(cause, "permission")) {
            remedy = "choose a port above 1023, or grant CAP_NET_BIND_SERVICE";
        } else if (cause instanceof BindException) {
            remedy = "listen on an address of this host (weft info lists them), or on 0.0.0.0";
        }
        return failure("binding " + where + " failed", cause, remedy);
    }

    static TransportException ofDial(InterfaceDescription local, InetSocketAddress remote, IOException cause) {
        String what = "cannot connect to " + Addresses.text(remote);
        if (SocketErrors.isRefusal(cause)) {
            return new TransportException(
                    what + ": connection refused, so nothing is listening there",
                    remote.getAddress().isLoopbackAddress()
                            ? "start the peer, and check its address and port and any firewall"
                            : "start the peer, and check its address and port and any firewall; a peer that listens"
                                    + " at its host's name may have got a loopback address",
                    cause);
        }
        return ofUnansweredDial(what, local, remote, cause instanceof ConnectException ? asTimeOut(cause) : cause);
    }

    /** To Weft a {@link ConnectException} is a refusal, but the JDK throws it for the kernel's time-out too. */
    private static IOException asTimeOut(IOException cause) {
        IOException timeOut = new SocketTimeoutException(words(cause));
        timeOut.setStackTrace(cause.getStackTrace());
        return timeOut;
    }

    private static TransportException ofUnansweredDial(
            String what, InterfaceDescription local, InetSocketAddress remote, IOException cause) {
        Optional<Reachability> doubt =
                Reach.named(Topology.of(local).finder(), remote).objectionTo(local);
        if (doubt.isPresent() && !isOutOfDescriptors(cause)) {
            String reason = doubt.get().reason();
            return new TransportException(
                    what + ": " + reason + (reason.contains(words(cause)) ? "" : " (" + words(cause) + ")"),
                    doubt.get().remedy(),
                    cause);
        }
        String remedy = "";
        if (cause instanceof BindException) {
            remedy = "check that " + local.device() + " still has its address, and that local ports have not run out";
        } else if (cause instanceof NoRouteToHostException
                || cause instanceof SocketTimeoutException
                || says(cause, "unreachable")) {
            remedy = "check that the peer's host is up, and the routes and firewalls on the way";
        }
        return failure(what, cause, remedy);
    }

    static TransportException ofLink(InetSocketAddress remote, IOException cause) {
        IOException meaning = cause;
        if (SocketErrors.isReset(cause)) {
            meaning = new EOFException(words(cause));
            meaning.initCause(cause);
        }
        return failure("the link to " + Addresses.text(remote) + " broke", meaning, "");
    }

    static TransportException ofAccept(InetSocketAddress address, IOException cause) {
        return failure("cannot accept links on " + Addresses.text(address), cause, "");
    }

    private static TransportException failure(String what, IOException cause, String remedy) {
        return new TransportException(
                what + ": " + words(cause),
                isOutOfDescriptors(cause) ? "raise the limit on file descriptors (ulimit -n)" : remedy,
                cause);
    }

    private static boolean isOutOfDescriptors(IOException cause) {
        return says(cause, "too many open files");
    }

    private static boolean says(IOException cause, String phrase) {
        return words(cause).toLowerCase(Locale.ROOT).contains(phrase);
    }

    private static String words(IOException cause) {
        return Objects.requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
    }
}
