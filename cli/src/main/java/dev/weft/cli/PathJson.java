package dev.weft.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.ConnectionPath;
import dev.weft.PathReport;
import java.util.Locale;

/** The JSON form of paths. */
public final class PathJson {
    private PathJson() {}

    /** Adds the keys of a candidate path to {@code target}, and returns it. */
    public static ObjectNode write(PathReport path, ObjectNode target) {
        return target.put("transport", path.transport())
                .put("local", path.local())
                .put("remote", path.remote())
                .put("verdict", path.verdict().name().toLowerCase(Locale.ROOT))
                .put("code", path.code())
                .put("reason", path.reason())
                .put("remedy", path.remedy())
                .put("chosen", path.chosen());
    }

    /** Adds the keys of a path in use to {@code target}, and returns it. */
    public static ObjectNode write(ConnectionPath path, ObjectNode target) {
        return target.put("transport", path.transport())
                .put("device", path.localDevice())
                .put("remoteDevice", path.remoteDevice())
                .put("remoteAddress", path.remoteAddress())
                .put("reason", path.reason());
    }
}
