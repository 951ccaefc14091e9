package dev.weft.spark.plugin;

import dev.weft.spark.shuffle.Directory;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import org.apache.spark.api.plugin.PluginContext;

/** An executor's requests to {@link WeftDriverPlugin}, over Spark's RPC. Each waits for the answer. */
final class DriverClient {
    private final PluginContext context;

    DriverClient(PluginContext context) {
        this.context = context;
    }

    void register(Directory.Entry own) throws IOException {
        ask(WeftDriverPlugin.REGISTER, context.executorID(), list(own.address(), own.token()));
    }

    Optional<Directory.Entry> find(String executor) throws IOException {
        List<?> entry = (List<?>) ask(WeftDriverPlugin.FIND, executor);
        return entry.isEmpty()
                ? Optional.empty()
                : Optional.of(new Directory.Entry((String) entry.get(0), (byte[]) entry.get(1)));
    }

    List<String> others(int most) throws IOException {
        return ((List<?>) ask(WeftDriverPlugin.OTHERS, context.executorID(), most))
                .stream().map(String.class::cast).toList();
    }

    /** Makes a key, and has the driver sign it. */
    SSLContext sslContext() throws IOException, GeneralSecurityException {
        KeyPair keys = Certificates.newKeys();
        return Certificates.context(keys.getPrivate(), (byte[])
                ask(WeftDriverPlugin.SIGN, keys.getPublic().getEncoded()));
    }

    /** Says why this executor does not use Weft. */
    void decline(String reason) throws IOException {
        ask(WeftDriverPlugin.DECLINE, context.executorID(), reason);
    }

    private Object ask(Object... request) throws IOException {
        try {
            return context.ask(list(request));
        } catch (Exception e) {
            throw new IOException("the driver did not answer '" + request[0] + "': " + e, e);
        }
    }

    private static List<Object> list(Object... items) {
        return new ArrayList<>(List.of(items));
    }
}
