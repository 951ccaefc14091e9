package dev.weft.spark;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Enumeration;
import org.jspecify.annotations.Nullable;

/**
 * Loads Weft and its libraries from a folder of the jar, so that they and a job's own versions never meet. Renaming the
 * packages would not do: JNA's native code is bound to its class names.
 */
final class PrivateLoader extends ClassLoader {
    private static final String FOLDER = "dev/weft/spark/private/";

    static {
        registerAsParallelCapable();
    }

    PrivateLoader() {
        super("weft", PrivateLoader.class.getClassLoader());
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) {
                return loaded;
            }
            try (InputStream file =
                    name.startsWith("java.") ? null : getResourceAsStream(name.replace('.', '/') + ".class")) {
                if (file == null) {
                    return getParent().loadClass(name);
                }
                byte[] code = file.readAllBytes();
                return defineClass(name, code, 0, code.length, PrivateLoader.class.getProtectionDomain());
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    @Override
    public @Nullable URL getResource(String name) {
        return getParent().getResource(FOLDER + name);
    }

    @Override
    public Enumeration<URL> getResources(String name) throws IOException {
        return getParent().getResources(FOLDER + name);
    }
}
