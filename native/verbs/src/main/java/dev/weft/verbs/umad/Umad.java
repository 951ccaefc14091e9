package dev.weft.verbs.umad;

import com.sun.jna.Library;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.IntByReference;
import org.jspecify.annotations.Nullable;

/** libibumad. Its functions return a negated error number on failure. */
interface Umad extends Library {
    String FILE = "libibumad.so.3";

    int umad_init();

    int umad_get_port(@Nullable String adapter, int port, Pointer description);

    int umad_release_port(Pointer description);

    int umad_open_port(String adapter, int port);

    int umad_close_port(int descriptor);

    int umad_register(int descriptor, int managementClass, int version, byte rmpp, long @Nullable [] methods);

    int umad_register_oui(int descriptor, int managementClass, byte rmpp, byte[] oui, long @Nullable [] methods);

    /** Returns the size of the header in front of a datagram, which changes when the first port opens. */
    long umad_size();

    int umad_status(Pointer buffer);

    int umad_set_addr(Pointer buffer, int lid, int queuePair, int serviceLevel, int queueKey);

    int umad_send(int descriptor, int agent, Pointer buffer, int length, int timeoutMillis, int retries);

    int umad_recv(int descriptor, Pointer buffer, IntByReference length, int timeoutMillis);
}
