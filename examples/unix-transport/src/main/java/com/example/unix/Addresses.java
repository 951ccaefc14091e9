package com.example.unix;

import dev.weft.spi.Address;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/** An address is a version byte and then the socket's path in UTF-8. */
final class Addresses {
    static final String DEVICE = "unix";

    private static final byte VERSION = 1;

    private Addresses() {}

    static Address encode(String path) {
        byte[] text = path.getBytes(StandardCharsets.UTF_8);
        return new Address(
                DEVICE,
                ByteBuffer.allocate(1 + text.length).put(VERSION).put(text).array());
    }

    static String decode(Address address) {
        byte[] bytes = address.bytes();
        if (bytes.length == 0 || bytes[0] != VERSION) {
            throw new IllegalArgumentException("the address is not of version " + VERSION);
        }
        return new String(bytes, 1, bytes.length - 1, StandardCharsets.UTF_8);
    }

    static Path pathOf(URI uri) {
        if (uri.getAuthority() != null || uri.getPath() == null || uri.getPath().length() < 2) {
            throw new IllegalArgumentException("expected an absolute path, as in unix:///run/app.sock");
        }
        return Path.of(uri.getPath());
    }
}
