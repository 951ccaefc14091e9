package dev.weft.it.embedding;

import static org.junit.jupiter.api.Assertions.assertFalse;

import io.netty.buffer.ByteBufAllocator;
import java.io.File;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Runs an application, such as {@link Tenant}, in a class loader of its own and on a thread that outlives it, waits for that
 * loader to go, and runs it once more. Its arguments are the layout, whether to wait for JNA, and the application's class.
 */
public final class Container {
    enum Layout {
        /** The application brings Weft and JNA along. */
        BUNDLED,
        /** The application brings Weft along. JNA is the container's, and stays. */
        JNA_SHARED,
        /** Weft, JNA and Netty are the container's, and stay. */
        SHARED
    }

    private Container() {}

    public static void main(String[] arguments) throws Exception {
        boolean waitsForJna = Boolean.parseBoolean(arguments[1]);
        if (!waitsForJna) {
            // Otherwise JNA runs ldconfig, and the JDK's thread that waits for processes stays for a minute.
            System.setProperty("jna.platform.library.path", "/usr/lib");
        }
        Layout layout = Layout.valueOf(arguments[0]);
        Reference<ClassLoader> loader = deploy(layout, arguments[2]);
        forgetLastRecord();
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(waitsForJna ? 120 : 20);
        while (!loader.refersTo(null)) {
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException("the loader is pinned; threads: "
                        + Thread.getAllStackTraces().keySet());
            }
            if (!waitsForJna) {
                endIdleJnaCleaner();
            }
            System.gc();
            Thread.sleep(waitsForJna ? 1000 : 100);
        }
        if (layout != Layout.SHARED) {
            // A cleaner unmaps blocks after their node has closed, and needs the application's classes for that.
            assertFalse(Files.readString(Path.of("/proc/self/maps")).contains("memfd:weft"), "a block is still mapped");
            deploy(layout, arguments[2]);
        }
        System.out.println("unloaded");
    }

    @SuppressWarnings("unchecked")
    private static Reference<ClassLoader> deploy(Layout layout, String application) throws Exception {
        List<URL> path = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            path.add(Path.of(entry).toUri().toURL());
        }
        ClassLoader own = Container.class.getClassLoader();
        if (layout == Layout.SHARED) {
            // Netty's allocator keeps the class loader of its first user, on any transport.
            ByteBufAllocator.DEFAULT.directBuffer().release();
        }
        ClassLoader parent = switch (layout) {
            case BUNDLED -> own.getParent();
            case JNA_SHARED -> new Sharing(own, name -> name.startsWith("com.sun.jna."));
            case SHARED -> new Sharing(own, name -> !name.startsWith(application));
        };
        try (URLClassLoader loader = new URLClassLoader(path.toArray(URL[]::new), parent)) {
            Thread.currentThread().setContextClassLoader(loader);
            Object tenant = loader.loadClass(application).getConstructor().newInstance();
            ((Consumer<Boolean>) tenant).accept(layout == Layout.SHARED);
            Thread.currentThread().setContextClassLoader(own);
            return new WeakReference<>(loader);
        }
    }

    /** JDK 17 remembers the field types of the record whose methods it linked last, until it links another's. */
    private static void forgetLastRecord() {
        record Other(String text) {}
        Other other = new Other("");
        System.out.println(other + " " + other.hashCode() + " " + other.equals(new Other("")));
    }

    /** JNA's thread ends by itself once it has had nothing to clean for 30 seconds. This saves that wait. */
    private static void endIdleJnaCleaner() throws ReflectiveOperationException {
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().equals("JNA Cleaner") && read(read(thread, "this$0"), "firstCleanable") == null) {
                thread.interrupt();
                Object cleaner = read(thread, "this$0");
                field(cleaner, "cleanerThread").set(cleaner, null);
            }
        }
    }

    private static Object read(Object owner, String name) throws ReflectiveOperationException {
        return field(owner, name).get(owner);
    }

    private static Field field(Object owner, String name) throws NoSuchFieldException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    /** Shows an application some of the container's classes. */
    private static final class Sharing extends ClassLoader {
        private final Predicate<String> isShared;

        Sharing(ClassLoader container, Predicate<String> isShared) {
            super(container);
            this.isShared = isShared;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            return isShared.test(name)
                    ? super.loadClass(name, resolve)
                    : ClassLoader.getPlatformClassLoader().loadClass(name);
        }
    }
}
