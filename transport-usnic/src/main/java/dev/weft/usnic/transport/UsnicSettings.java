package dev.weft.usnic.transport;

import dev.weft.Setting;
import dev.weft.usnic.fabric.Libfabric;
import java.util.List;

/** The transport's settings. */
public final class UsnicSettings {
    static final Setting<String> PROVIDER = Setting.text(
                    "usnic.provider",
                    "The libfabric datagram provider, such as usnic or udp. If it is not set, usnic is used where the kernel shows a usNIC device.")
            .checkedBy(name -> {
                if (!name.matches("[a-z0-9_]+")) {
                    throw new IllegalArgumentException("it must be the lower-case name of one provider, such as udp");
                }
            });
    public static final Setting<String> LIBRARY = Setting.text(
                    "usnic.library", "The file name or absolute path of libfabric.")
            .withDefault(Libfabric.SYSTEM_LIBRARY);
    static final Setting<Integer> SEND_DEPTH = Setting.integer(
                    "usnic.send-depth", 2, 4096, "The send buffers of an endpoint, if the provider allows so many.")
            .withDefault(128);
    static final Setting<Integer> RECEIVE_DEPTH = Setting.integer(
                    "usnic.receive-depth",
                    2,
                    4096,
                    "The receive buffers of an endpoint, if the provider allows so many.")
            .withDefault(512);

    static final List<Setting<?>> ALL = List.of(PROVIDER, LIBRARY, SEND_DEPTH, RECEIVE_DEPTH);

    private UsnicSettings() {}
}
