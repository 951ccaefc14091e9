package dev.weft.core.tls;

import dev.weft.Setting;
import dev.weft.Settings;
import dev.weft.SettingsException;
import dev.weft.spi.PeerText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;

/** What a file that a {@code tls.*} setting names held at one moment. Two are equal if their contents are. */
final class TlsFile {
    private static final int LARGEST = 16 << 20;
    private static final String PEM_START = "-----BEGIN";

    private final Settings settings;
    private final Setting<String> setting;
    private final Setting<String> secret;
    private final byte[] content;

    /** Reads the file, or throws {@link SettingsException}. */
    TlsFile(Settings settings, Setting<String> setting, Setting<String> secret) {
        this.settings = settings;
        this.setting = setting;
        this.secret = secret;
        if (settings.get(setting).contains(PEM_START)) {
            throw new SettingsException(setting + " holds PEM text; give it the path of a file instead");
        }
        try (InputStream in = Files.newInputStream(Path.of(settings.get(setting)))) {
            content = in.readNBytes(LARGEST);
        } catch (NoSuchFileException | InvalidPathException e) {
            throw problem("there is no such file");
        } catch (AccessDeniedException e) {
            throw problem("this user may not read it");
        } catch (IOException e) {
            throw problem("it cannot be read: " + e.getMessage());
        }
        if (content.length == 0 || content.length == LARGEST) {
            throw problem(content.length == 0 ? "it is empty" : "it is too large to hold keys or certificates");
        }
    }

    byte[] content() {
        return content;
    }

    boolean isPem() {
        return new String(content, StandardCharsets.ISO_8859_1).contains(PEM_START);
    }

    /** Returns false for a pipe, which can be read only once. */
    boolean isRegular() {
        return Files.isRegularFile(Path.of(settings.get(setting)));
    }

    boolean hasPassword() {
        return settings.find(secret).isPresent();
    }

    char[] password() {
        return settings.find(secret).orElse("").toCharArray();
    }

    SettingsException wrongPassword() {
        return problem(secret + (hasPassword() ? " is wrong" : " is needed to open it"));
    }

    SettingsException problem(String cause) {
        return new SettingsException(this + ": " + PeerText.escape(cause));
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof TlsFile file && Arrays.equals(content, file.content);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(content);
    }

    @Override
    public String toString() {
        return setting + " = " + PeerText.escape(settings.get(setting));
    }
}
