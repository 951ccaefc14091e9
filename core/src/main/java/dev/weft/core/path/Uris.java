package dev.weft.core.path;

import dev.weft.ErrorCode;
import dev.weft.WeftException;
import dev.weft.spi.PeerText;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;

/** Reads the URIs that applications listen at and connect to. */
public final class Uris {
    private static final int LONGEST = 4096;

    private Uris() {}

    /** Returns the URI with its scheme in lower case, or throws {@link ErrorCode#BAD_ADDRESS}. */
    public static URI parse(String text) {
        String stripped = text.strip();
        if (stripped.length() > LONGEST) {
            throw bad(stripped.substring(0, 40) + "...", "it is longer than " + LONGEST + " characters");
        }
        int schemeEnd = stripped.indexOf("://");
        if (schemeEnd < 1) {
            throw bad(stripped, "it must start with a transport's name and ://, as in tcp://host:7000");
        }
        try {
            return new URI(stripped.substring(0, schemeEnd).toLowerCase(Locale.ROOT) + stripped.substring(schemeEnd));
        } catch (URISyntaxException e) {
            throw bad(stripped, e.getReason().toLowerCase(Locale.ROOT) + " at character " + (e.getIndex() + 1));
        }
    }

    /** Returns the error for a malformed URI. */
    public static WeftException bad(String uri, String cause) {
        return new WeftException(ErrorCode.BAD_ADDRESS, PeerText.escape("bad address \"" + uri + "\": " + cause));
    }
}
