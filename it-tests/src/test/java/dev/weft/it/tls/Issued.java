package dev.weft.it.tls;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.it.harness.Command;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.stream.Stream;

/**
 * A key and a certificate made by openssl, in a folder that is laid out as cert-manager's secrets are: {@code tls.key},
 * {@code tls.crt} with the intermediate authorities but not the root, and the root in {@code ca.crt}.
 */
record Issued(Path folder) {
    static final String EC = "ecparam -name prime256v1 -genkey -noout -out tls.key";
    static final String AUTHORITY = "basicConstraints=critical,CA:TRUE";
    /** A certificate of no days ends in the second in which it is made. */
    static final int EXPIRED = 0;

    static Issued root(Path parent, String name) {
        return selfSigned(parent, "/CN=" + name, 2, AUTHORITY);
    }

    static Issued selfSigned(Path parent, String subject, int days, String extensions) {
        return request(parent, EC, subject, extensions)
                .sh(
                        "openssl x509 -req -in request -key tls.key -days " + days
                                + " -extfile extensions -out tls.crt",
                        "cp tls.crt ca.crt");
    }

    /** Issues a certificate with alternative {@code names} as openssl writes them, such as {@code DNS:a,IP:::1}. */
    Issued issue(String subject, String names) {
        return issue(EC, subject, 2, "subjectAltName=" + (subject.equals("/") ? "critical," : "") + names);
    }

    Issued issue(String makeKey, String subject, int days, String extensions) {
        return request(folder.getParent(), makeKey, subject, extensions)
                .sh(
                        "from='" + folder + "'",
                        "openssl x509 -req -in request -CA \"$from/tls.crt\" -CAkey \"$from/tls.key\" -days " + days
                                + " -extfile extensions -out tls.crt",
                        "cp \"$from/ca.crt\" .",
                        "cmp -s ca.crt \"$from/tls.crt\" || cat \"$from/tls.crt\" >> tls.crt");
    }

    private static Issued request(Path parent, String makeKey, String subject, String extensions) {
        assumeTrue(
                Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                        .anyMatch(folder -> Files.isExecutable(Path.of(folder, "openssl"))),
                "openssl is not installed");
        try {
            Issued issued = new Issued(Files.createTempDirectory(parent, "issued"));
            Files.writeString(issued.file("extensions"), extensions + "\n");
            return issued.sh(
                    "openssl " + makeKey,
                    "openssl req -new -key tls.key -passin pass:sesame -subj '" + subject + "' -out request");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Issued sh(String... commands) {
        Command.of("sh", "-ec", String.join("\n", commands))
                .inFolder(folder)
                .run()
                .expectStatus(0);
        return this;
    }

    Issued trusting(Issued other) {
        return sh("cat '" + other.file("tls.crt") + "' > ca.crt");
    }

    Path file(String name) {
        return folder.resolve(name);
    }

    String[] settings() {
        return new String[] {
            "tls.certificate=" + file("tls.crt"), "tls.key=" + file("tls.key"), "tls.trust-store=" + file("ca.crt")
        };
    }

    /** Returns a volume as Kubernetes mounts a secret: each file is a link through the link {@code ..data}. */
    Issued mounted() throws IOException {
        Issued volume = new Issued(Files.createTempDirectory(folder.getParent(), "volume"));
        for (String name : new String[] {"tls.crt", "tls.key", "ca.crt"}) {
            Files.createSymbolicLink(volume.file(name), Path.of("..data", name));
        }
        volume.swapTo(this);
        return volume;
    }

    /** Updates a {@link #mounted} volume as the kubelet does, by renaming a new link over {@code ..data}. */
    void swapTo(Issued next) throws IOException {
        Files.move(
                Files.createSymbolicLink(file("..data_tmp"), next.folder),
                file("..data"),
                StandardCopyOption.ATOMIC_MOVE);
    }
}
