package dev.weft.core.plugin;

import dev.weft.TransportStatus;
import dev.weft.spi.TransportProvider;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.URLConnection;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.Spliterator;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * What {@link ServiceLoader} finds in one class loader, with no plugin's code run. The service files are read as well,
 * since it says neither which jar names a broken class nor that two jars name the same one.
 */
final class ServiceScan {
    static final String SERVICE_FILE = "META-INF/services/" + TransportProvider.class.getName();

    /** ServiceLoader moves on after an error, but does not promise to. */
    private static final int MOST_ERRORS = 256;

    /** A provider class, the jar that it is loaded from, and other jars that also offer it. */
    record Found(ServiceLoader.Provider<TransportProvider> service, String source, List<String> shadowed) {}

    private final ClassLoader loader;
    private final Map<String, Set<String>> jarsByClass = new LinkedHashMap<>();
    private final List<Found> found = new ArrayList<>();
    private final List<TransportStatus> broken = new ArrayList<>();

    private ServiceScan(ClassLoader loader) {
        this.loader = loader;
    }

    /** Scans {@code loader}, its parents and their modules. */
    static ServiceScan of(ClassLoader loader) {
        ServiceScan scan = new ServiceScan(loader);
        scan.readServiceFiles(() -> loader.getResources(SERVICE_FILE));
        scan.load(false);
        return scan;
    }

    /** Scans only the jars of {@code loader} itself. */
    static ServiceScan ofOwnJars(URLClassLoader loader) {
        ServiceScan scan = new ServiceScan(loader);
        scan.readServiceFiles(() -> loader.findResources(SERVICE_FILE));
        scan.load(true);
        return scan;
    }

    List<Found> found() {
        return found;
    }

    List<TransportStatus> broken() {
        return broken;
    }

    private void readServiceFiles(Callable<Enumeration<URL>> files) {
        try {
            for (URL file : Collections.list(files.call())) {
                URLConnection connection = file.openConnection();
                connection.setUseCaches(false);
                try (InputStream in = connection.getInputStream()) {
                    new String(in.readAllBytes(), StandardCharsets.UTF_8)
                            .lines()
                            .map(line -> line.replaceFirst("#.*", "").strip())
                            .filter(name -> !name.isEmpty())
                            .forEach(name -> jarsByClass
                                    .computeIfAbsent(name, unused -> new LinkedHashSet<>())
                                    .add(jarOf(file)));
                }
            }
        } catch (Exception e) {
            broken.add(Plugins.unusable("unknown", SERVICE_FILE, "a service file cannot be read: " + e, ""));
        }
    }

    private void load(boolean ownJarsOnly) {
        List<ServiceLoader.Provider<TransportProvider>> services = new ArrayList<>();
        List<Throwable> errors = new ArrayList<>();
        Spliterator<ServiceLoader.Provider<TransportProvider>> remaining =
                ServiceLoader.load(TransportProvider.class, loader).stream().spliterator();
        boolean more = true;
        while (more && errors.size() < MOST_ERRORS) {
            try {
                more = remaining.tryAdvance(services::add);
            } catch (ServiceConfigurationError | LinkageError | SecurityException e) {
                errors.add(e);
            }
        }
        for (ServiceLoader.Provider<TransportProvider> service : services) {
            Set<String> jars = jarsByClass.remove(service.type().getName());
            if (jars != null || !ownJarsOnly) {
                String source = sourceOf(service.type());
                List<String> others = jars == null
                        ? List.of()
                        : jars.stream()
                                .filter(jar -> !jar.equals(source))
                                .filter(jar -> ownJarsOnly || jars.contains(source))
                                .toList();
                found.add(new Found(service, source, others));
            }
        }
        jarsByClass.forEach((name, jars) -> broken.add(Plugins.unusable(
                name,
                String.join(", ", jars),
                "the service file names the class " + name + ", " + whyNotLoaded(name),
                "correct " + SERVICE_FILE + " in that jar, or add the jars that it needs")));
        if (jarsByClass.isEmpty() && !ownJarsOnly) {
            errors.forEach(e -> broken.add(Plugins.unusable("unknown", "module path", e.toString(), "")));
        }
    }

    private String whyNotLoaded(String name) {
        if (!name.codePoints().allMatch(c -> c == '.' || (Character.isJavaIdentifierPart(c) && c != '\uFEFF'))) {
            return "which is not a class name (the file must be UTF-8 without a byte-order mark)";
        }
        try {
            Class<?> type = Class.forName(name, false, loader);
            if (!TransportProvider.class.isAssignableFrom(type)) {
                return "which does not implement this Weft's TransportProvider";
            }
            if (Stream.of(type.getConstructors()).noneMatch(constructor -> constructor.getParameterCount() == 0)) {
                return "which has no public constructor without parameters";
            }
            return type.getModule().isNamed()
                    ? "for which " + type.getModule() + " has no 'provides' clause"
                    : "but another line of that file is malformed";
        } catch (ClassNotFoundException e) {
            return "which is missing";
        } catch (LinkageError | SecurityException e) {
            return "which cannot be loaded: " + e;
        }
    }

    private static String sourceOf(Class<?> type) {
        CodeSource code = type.getProtectionDomain().getCodeSource();
        return code == null || code.getLocation() == null ? type.getModule().toString() : jarOf(code.getLocation());
    }

    private static String jarOf(URL url) {
        String location = url.toString()
                .replace(SERVICE_FILE, "")
                .replaceFirst("^(jar:)?file:(//(?=/))?", "")
                .replaceFirst("!?/$", "");
        return URLDecoder.decode(
                location.replace("+", "%2B").replaceAll("%(?!\\p{XDigit}{2})", "%25"), StandardCharsets.UTF_8);
    }
}
