package dev.weft.it.shipping;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Setting;
import dev.weft.core.settings.CoreSettings;
import dev.weft.core.settings.Values;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Keeps the reference in {@code docs/settings.md} equal to the declarations. With -Dregenerate it rewrites it. */
class SettingsPageTest {
    private static final String MARKER =
            "<!-- The rest is generated from the declarations; CONTRIBUTING.md has the command. -->\n";

    @Test
    void thePageListsEveryDeclaredSetting() throws IOException {
        Path page = Checkout.ROOT.resolve("docs/settings.md");
        String text = Files.readString(page).replace("\r\n", "\n");
        assertTrue(text.contains(MARKER));
        String expected = text.substring(0, text.indexOf(MARKER)) + MARKER + reference();
        if (Boolean.getBoolean("regenerate")) {
            Files.writeString(page, expected);
            return;
        }
        assertEquals(
                expected,
                text,
                "docs/settings.md is stale. Run: mvn -q -Dquick -pl it-tests -am test -Dtest=SettingsPageTest -Dregenerate");
    }

    private static String reference() {
        return table("Shared settings", CoreSettings.ALL)
                + BuiltInPlugins.all().stream()
                        .filter(provider -> !provider.settings().isEmpty())
                        .map(provider -> table("Settings of `" + provider.name() + "`", provider.settings()))
                        .collect(Collectors.joining());
    }

    private static String table(String title, List<Setting<?>> settings) {
        return "\n## " + title + "\n\n| Key | Default | Takes | Meaning |\n|---|---|---|---|\n"
                + settings.stream().map(SettingsPageTest::row).collect(Collectors.joining());
    }

    private static String row(Setting<?> setting) {
        String shown = setting.defaultValue()
                .map(value -> Values.format(setting, value))
                .filter(text -> !text.isEmpty())
                .map(text -> "`" + text + "`")
                .orElse("none");
        String meaning = setting.meaning().replaceAll("[|*<]", "\\\\$0");
        return "| `" + setting.key() + "` | " + shown + " | " + Values.expectation(setting) + " | " + meaning + " |\n";
    }
}
