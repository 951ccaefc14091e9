package dev.weft.it.shipping;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathConstants;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.w3c.dom.NodeList;

/** What each library may depend on, in its classes and in its pom. The command, examples and tests are free. */
class DependencyRulesTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.weft");

    /** Code that can be depended on: the start of its Maven coordinates, and its packages. */
    private record Part(String coordinates, List<String> packages) {
        Part(String coordinates, String... packages) {
            this(coordinates, List.of(packages));
        }
    }

    private static final Part JDK = new Part(
            "jdk:", "java..", "javax..", "jdk.jfr..", "jdk.net..", "com.sun.management..", "com.sun.security.auth..");
    private static final Part JSPECIFY = new Part("org.jspecify:", "org.jspecify..");
    private static final Part SLF4J = new Part("org.slf4j:slf4j-api", "org.slf4j..");
    private static final Part JNA = new Part("net.java.dev.jna:", "com.sun.jna..");
    private static final Part WEFT_API = new Part("dev.weft:weft-api", "dev.weft", "dev.weft.spi");
    private static final Part WEFT_CORE = new Part("dev.weft:weft-core", "dev.weft.core..");
    private static final Part NATIVE = new Part("dev.weft:weft-native-", "dev.weft.linux..", "dev.weft.verbs..");

    private record Library(String folder, List<String> packages, List<Part> allowed) {
        @Override
        public String toString() {
            return folder;
        }
    }

    static List<Library> libraries() {
        return List.of(
                library("api", List.of("dev.weft", "dev.weft.spi")),
                library(
                        "core",
                        List.of("dev.weft.core.."),
                        WEFT_API,
                        new Part("com.typesafe:config", "com.typesafe.config..", "dev.weft.shaded.config.."),
                        new Part("org.bouncycastle:bcpkix", "org.bouncycastle..", "dev.weft.shaded.bouncycastle..")),
                library("native/linux", List.of("dev.weft.linux.."), JNA),
                library("native/verbs", List.of("dev.weft.verbs.."), JNA, NATIVE),
                library("transport-tcp", List.of("dev.weft.tcp.."), WEFT_API),
                library("transport-shm", List.of("dev.weft.shm.."), WEFT_API, NATIVE, JNA),
                library("transport-ib", List.of("dev.weft.ib.."), WEFT_API, NATIVE, JNA),
                library("transport-raweth", List.of("dev.weft.raweth.."), WEFT_API, NATIVE, JNA),
                library("transport-usnic", List.of("dev.weft.usnic.."), WEFT_API, NATIVE, JNA),
                library(
                        "testkit",
                        List.of("dev.weft.testkit.."),
                        WEFT_API,
                        WEFT_CORE,
                        new Part("org.junit", "org.junit..", "org.opentest4j..")),
                library(
                        "integrations/guice",
                        List.of("dev.weft.guice.."),
                        WEFT_API,
                        new Part("com.google.inject:", "com.google.inject.."),
                        new Part("com.google.guava:guava")),
                library(
                        "integrations/micrometer",
                        List.of("dev.weft.micrometer.."),
                        WEFT_API,
                        new Part("io.micrometer:", "io.micrometer..")),
                library(
                        "integrations/netty",
                        List.of("dev.weft.netty.."),
                        WEFT_API,
                        new Part("io.netty:", "io.netty..")));
    }

    private static Library library(String folder, List<String> packages, Part... allowed) {
        return new Library(
                folder,
                packages,
                Stream.concat(Stream.of(JDK, JSPECIFY, SLF4J), Stream.of(allowed))
                        .toList());
    }

    @ParameterizedTest
    @MethodSource("libraries")
    void classesUseOnlyWhatIsAllowed(Library library) {
        String[] allowed = Stream.concat(
                        library.packages().stream(),
                        library.allowed().stream().flatMap(part -> part.packages().stream()))
                .toArray(String[]::new);
        classes()
                .that()
                .resideInAnyPackage(library.packages().toArray(String[]::new))
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(allowed)
                .check(CLASSES);
    }

    @ParameterizedTest
    @MethodSource("libraries")
    void pomsPassOnOnlyWhatIsAllowed(Library library) throws Exception {
        List<String> forbidden = new ArrayList<>(dependencies(Checkout.ROOT));
        forbidden.addAll(dependencies(Checkout.ROOT.resolve(library.folder())));
        forbidden.removeIf(name -> library.allowed().stream().anyMatch(part -> name.startsWith(part.coordinates())));
        assertEquals(List.of(), forbidden);
    }

    private static List<String> dependencies(Path module) throws Exception {
        var xpath = XPathFactory.newInstance().newXPath();
        NodeList found = (NodeList) xpath.evaluate(
                "/project/dependencies/dependency[not(scope='test')]",
                DocumentBuilderFactory.newInstance()
                        .newDocumentBuilder()
                        .parse(module.resolve("pom.xml").toFile()),
                XPathConstants.NODESET);
        List<String> names = new ArrayList<>();
        for (int i = 0; i < found.getLength(); i++) {
            names.add(xpath.evaluate("concat(groupId, ':', artifactId)", found.item(i)));
        }
        return names;
    }
}
