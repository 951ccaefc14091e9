package dev.weft.it.embedding;

import io.netty.buffer.ByteBufAllocator;
import java.io.File;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Runs a {@link Tenant} in a class loader of its own, on a thread that outlives it, and waits for that loader to go. */
public final class Container {
    enum Layout {
        /** The application brings Weft along, and uses only TCP: JNA never lets go of a class that it has bound. */
        BUNDLED,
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
        Reference<ClassLoader> loader = deploy(Layout.valueOf(arguments[0]));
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
        System.out.println("unloaded");
    }

    @SuppressWarnings("unchecked")
    private static Reference<ClassLoader> deploy(Layout layout) throws Exception {
        List<URL> path = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            path.add(Path.of(entry).toUri().toURL());
        }
        ClassLoader own = Container.class.getClassLoader();
        if (layout == Layout.SHARED) {
            // Netty's allocator keeps the class loader of its first user, on any transport.
            ByteBufAllocator.DEFAULT.directBuffer().release();
        }
        ClassLoader parent = layout == Layout.BUNDLED ? own.getParent() : new WithoutTenant(own);
        try (URLClassLoader loader = new URLClassLoader(path.toArray(URL[]::new), parent)) {
            Thread.currentThread().setContextClassLoader(loader);
            Object tenant =
                    loader.loadClass(WithoutTenant.TENANT).getConstructor().newInstance();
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

    private static final class WithoutTenant extends ClassLoader {
        static final String TENANT = Container.class.getPackageName() + ".Tenant";

        WithoutTenant(ClassLoader parent) {
            super(parent);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.startsWith(TENANT)) {
                throw new ClassNotFoundException(name);
            }
            return super.loadClass(name, resolve);
        }
    }
}
