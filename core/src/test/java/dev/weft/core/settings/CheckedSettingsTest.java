package dev.weft.core.settings;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Setting;
import dev.weft.Settings;
import dev.weft.SettingsException;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CheckedSettingsTest {
    private static final Setting<Boolean> NO_DELAY = Setting.flag("tcp.no-delay", "A flag.");
    private static final Setting<Integer> TYPE = Setting.integer("tcp.type", 0, 0xffff, "A number.");
    private static final Schema SCHEMA =
            new Schema(List.of(NO_DELAY, TYPE), List.of("tcp", "shm"), Set.of("broken"), "Plugins found: tcp, shm.");

    @TempDir
    Path folder;

    @Test
    void laterSourcesWinAndEachEntryNamesItsOrigin() throws IOException {
        Path file = write("weft.conf", "weft {\nworkers = 2\nspin-time = 1ms\nprogress = spin\nsend-buffer = 1M\n}");
        Settings settings = CheckedSettings.load(
                new SettingsSources(
                        Optional.of(file),
                        Optional.empty(),
                        Map.of("WEFT_SPIN_TIME", "2ms", "WEFT_PROGRESS", "sleep", "WEFT_TCP_NO_DELAY", "on", "X", ""),
                        Map.of("weft.progress", "MANUAL", "weft.send-buffer", "2M", "other", ""),
                        Map.of("send-buffer", "3 MiB")),
                SCHEMA);
        Map<String, String> shown = settings.entries().stream()
                .collect(Collectors.toMap(Settings.Entry::key, entry -> entry.value() + " @ " + entry.origin()));
        assertEquals("2 @ " + file + ":2", shown.get("workers"));
        assertEquals("2ms @ environment variable WEFT_SPIN_TIME", shown.get("spin-time"));
        assertEquals("true @ environment variable WEFT_TCP_NO_DELAY", shown.get("tcp.no-delay"));
        assertEquals("manual @ system property weft.progress", shown.get("progress"));
        assertEquals("3 MiB @ code or --set", shown.get("send-buffer"));
        assertEquals("30s @ default", shown.get("peer-timeout"));
        assertEquals(" @ default", shown.get("tcp.type"));
    }

    @Test
    void everyShownDefaultReadsBackAsItself() {
        Settings defaults = set(Map.of());
        Settings again = set(defaults.entries().stream()
                .filter(entry -> !entry.value().isEmpty())
                .collect(Collectors.toMap(Settings.Entry::key, Settings.Entry::value)));
        CoreSettings.ALL.forEach(setting -> assertEquals(defaults.find(setting), again.find(setting)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '\'', textBlock = """
            a.conf       | weft {~transports = [shm, tcp]~connect-timeout = 5s~}
            a.conf       | weft {~transports = SHM , Tcp  # best first~connect-timeout = 5 seconds~}
            a.conf       | weft { connect-timeout = 5S, transports = shm,tcp }
            a.conf       | weft.transports = [~shm,~"ib?"~tcp~]~weft.connect-timeout = 5s
            a.conf       | weft.transports = [shm, ib?, tcp]~wait = 5000ms~weft.connect-timeout = ${wait}
            a.conf       | weft { transports = "shm, tcp,", connect-timeout = 5s }
            a.json       | {"weft": {"transports": ["shm", "tcp"],~"connect-timeout": "5s"}}
            a.json       | {"weft.transports": "shm,tcp", "weft.connect-timeout": "5s"}
            a.properties | 'weft.transports = shm , \\~  TCP  ~# note \\~weft.connect-timeout: 5 seconds  '
            """)
    void filesAsPeopleSaveThemReadAlike(String name, String text) throws IOException {
        for (String lineEnd : List.of("\n", "\r\n", "\r")) {
            for (String start : List.of("", "\uFEFF")) {
                Settings settings = read(write(name, start + text.replace("~", lineEnd)));
                assertEquals(List.of("shm", "tcp"), settings.get(CoreSettings.TRANSPORTS));
                assertEquals(Duration.ofSeconds(5), settings.get(CoreSettings.CONNECT_TIMEOUT));
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            transports = tpc           | no such plugin 'tpc'; did you mean 'tcp'? Plugins found
            transports = [auto, tcp]   | cannot be combined
            transports = []            | names no plugin
            transports = ib?           | names no plugin
            conect-timeout = 5s        | did you mean 'connect-timeout'?
            no-delay = true            | did you mean 'tcp.no-delay'?
            tpc.no-delay = true        | did you mean 'tcp.no-delay'?
            ib.gid-index = 3           | set ib.optional = true
            ib.optional = maybe        | true or false
            workers = many             | 'many' is not a whole number from 1 to 1024
            workers = 1.5              | not a whole number
            workers = 99999999999999999999999 | out of range
            workers = [1]              | of type list
            max-message-size = 2 GiB   | out of range; expected a size from 0 to 1 GiB
            max-message-size = -1      | a size from 0 to 1 GiB
            peer-timeout = 120         | has no unit
            peer-timeout = 5 sec       | units: ns, us
            peer-timeout = 99999999999d | out of range
            progress = spn             | did you mean 'spin'?
            host.root = no-such-folder | is not a folder
            """)
    void aMistakeIsReportedWithFileLineAndRemedy(String line, String expected) throws IOException {
        Path conf = write("weft.conf", "# settings\nweft {\n" + line + "\n}\n");
        assertFails(() -> read(conf), conf + ":3: ", expected);
    }

    @Test
    void propertiesFilesAlsoGiveTheLine() throws IOException {
        Path file = write("weft.properties", "# settings\n\nweft.conect-timeout=5s\nweft.workers=0\n");
        assertFails(() -> read(file), file + ":3: unknown setting", file + ":4: workers");
    }

    @Test
    void theVariablesOfAKubernetesServiceAreNotSettings() {
        Map<String, String> variables = Map.of(
                "WEFT_SERVICE_HOST", "10.0.0.11",
                "WEFT_SERVICE_PORT", "7000",
                "WEFT_SHUFFLE_SERVICE_PORT_DATA", "7000",
                "WEFT_PORT", "tcp://10.0.0.11:7000",
                "WEFT_PORT_7000_TCP", "tcp://10.0.0.11:7000",
                "WEFT_PORT_7000_TCP_ADDR", "10.0.0.11",
                "WEFT_TCP_SERVICE_HOST", "10.0.0.12",
                "WEFT_WORKERS", "3");
        SettingsSources sources =
                new SettingsSources(Optional.empty(), Optional.empty(), variables, Map.of(), Map.of());
        assertEquals(3, CheckedSettings.load(sources, SCHEMA).get(CoreSettings.WORKERS));
    }

    @ParameterizedTest
    @ValueSource(strings = {"home", "version", "root", "host", "port", "opts", "workdir", "conf.dir", "log.level"})
    void aVariableOrPropertyThatOnlySharesThePrefixIsLeftAlone(String name) {
        assertEquals(set(Map.of()).entries(), variable(name).entries());
        assertEquals(set(Map.of()).entries(), property(name).entries());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "worker",
                "transport",
                "connection.timeout",
                "peer.timeout.seconds",
                "no.delay",
                "tpc.no.delay",
                "tcp.anything",
                "tls",
                "tls.cert",
                "weft.workers"
            })
    void aVariableOrPropertyThatNearlyNamesASettingIsAMistake(String name) {
        assertFails(() -> variable(name), "unknown setting 'WEFT_");
        assertFails(() -> property(name), "unknown setting '" + name + "'");
    }

    @Test
    void aVariableCanExcuseAnAbsentPlugin() throws IOException {
        Optional<Path> file = Optional.of(write("weft.conf", "weft { ib.gid-index = 3, transports = [ib, tcp] }"));
        Map<String, String> variables = Map.of("WEFT_IB_OPTIONAL", "true");
        SettingsSources sources = new SettingsSources(file, Optional.empty(), variables, Map.of(), Map.of());
        assertEquals(List.of("tcp"), CheckedSettings.load(sources, SCHEMA).get(CoreSettings.TRANSPORTS));
    }

    @Test
    void anAbsentPluginStaysExcusedWhenTheListIsOverridden() throws IOException {
        Optional<Path> file = Optional.of(write("weft.conf", "weft { ib.gid-index = 3, transports = [ib?, tcp] }"));
        SettingsSources sources =
                new SettingsSources(file, Optional.empty(), Map.of(), Map.of(), Map.of("transports", "shm"));
        assertEquals(List.of("shm"), CheckedSettings.load(sources, SCHEMA).get(CoreSettings.TRANSPORTS));
    }

    @Test
    void aMistypedVariableIsAnsweredWithAVariable() {
        SettingsSources sources = new SettingsSources(
                Optional.empty(), Optional.empty(), Map.of("WEFT_CONECT_TIMEOUT", "5s"), Map.of(), Map.of());
        assertFails(() -> CheckedSettings.load(sources, SCHEMA), "did you mean 'WEFT_CONNECT_TIMEOUT'?");
    }

    @ParameterizedTest
    @ValueSource(strings = {"workers = 2", "weft.progress = spin\nwfet.workers = 2"})
    void keysMeantForWeftMustBeInItsSection(String text) throws IOException {
        Path file = write("weft.conf", text);
        assertFails(() -> read(file), "outside the weft { } section", "weft.workers");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ib { optional = true, gid-index = 3 }, transports = [ib, tcp]",
                "ib.gid-index = 3, transports = [\"ib?\", tcp]",
                "tcp.optional = true, broken.anything = 1, transports = tcp"
            })
    void oneFileServesHostsThatLackAPlugin(String text) throws IOException {
        assertEquals(
                List.of("tcp"), read(write("weft.conf", "weft {" + text + "}")).get(CoreSettings.TRANSPORTS));
    }

    @Test
    void anOptionalSectionIsStillCheckedWhereItsPluginIs() {
        assertFails(() -> set(Map.of("tcp.optional", "true", "tcp.nodelay", "true")), "'tcp.no-delay'");
    }

    @Test
    void numbersAreDecimalOrHexadecimal() {
        assertEquals(10, set(Map.of("tcp.type", "010")).get(TYPE));
        assertEquals(0x88b5, set(Map.of("tcp.type", "0x88B5")).get(TYPE));
    }

    @Test
    void aWholeNumberMayEndInPointZeroUnlessThatIsAmbiguous() throws IOException {
        assertEquals(
                1500,
                read(write("a.json", "{\"weft\": {\"tcp\": {\"type\": 1500.0}}}"))
                        .get(TYPE));
        assertFails(() -> set(Map.of("tcp.type", "1.000")), "'1.000' is not a whole number");
        assertFails(() -> set(Map.of("tcp.type", "1.5")), "'1.5' is not a whole number");
    }

    @Test
    void quotesRoundAPropertyCountOnlyInFreeText() throws IOException {
        Settings settings = read(write("a.properties", """
                weft.workers="2"
                weft.peer-timeout="10s"
                weft.transports="shm,tcp"
                weft.interfaces="eth0", "eth1"
                weft.tls.key-store-password="abc"
                """));
        assertEquals(2, settings.get(CoreSettings.WORKERS));
        assertEquals(Duration.ofSeconds(10), settings.get(CoreSettings.PEER_TIMEOUT));
        assertEquals(List.of("shm", "tcp"), settings.get(CoreSettings.TRANSPORTS));
        assertEquals(List.of("eth0", "eth1"), settings.get(CoreSettings.INTERFACES));
        assertEquals("\"abc\"", settings.get(CoreSettings.TLS_KEY_STORE_PASSWORD));
    }

    @ParameterizedTest
    @ValueSource(strings = {"owner =\nweft { %s }", "weft { %s }\nowner = a ${weft}"})
    void aSectionThatIsJoinedToAValueIsNotPrinted(String text) throws IOException {
        Path file = write("weft.conf", text.formatted("tls.key-store-password = hunter2"));
        String message = assertThrows(SettingsException.class, () -> read(file)).getMessage();
        assertTrue(message.startsWith(file + ":2: ") && message.contains("the key before it"), message);
        assertFalse(message.contains("hunter2"), message);
    }

    @Test
    void aSecretIsKeptAsTypedAndNeverListed() throws IOException {
        Settings settings = read(write("weft.conf", "weft.tls.key-store-password = 00712"));
        assertEquals("00712", settings.get(CoreSettings.TLS_KEY_STORE_PASSWORD));
        // The folder's name, which the origin shows, has random digits.
        String listed = settings.entries().toString().replace(folder.toString(), "");
        assertFalse(listed.contains("712"), listed);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "key-store-password hunter2",
                "key-store-password hunter2 = 3",
                "key-store-password = hunter2$x",
                "key-store-password = a,hunter2",
                "key-store-password = [hunter2]",
                "keystore-pasword = hunter2"
            })
    void aSecretIsInNoError(String line) throws IOException {
        Path file = write("weft.conf", "weft.tls {\n" + line + "\n}");
        SettingsException failure = assertThrows(SettingsException.class, () -> read(file));
        assertTrue(failure.getMessage().startsWith(file + ":"), failure.getMessage());
        assertFalse(failure.getMessage().contains("hunter2"), failure.getMessage());
        assertEquals(null, failure.getCause());
    }

    @Test
    void anIncludedFileIsFoundBesideItsIncluder() throws IOException {
        write("site.conf", "weft.workers = 3");
        assertEquals(3, read(write("weft.conf", "include \"site.conf\"")).get(CoreSettings.WORKERS));
        assertFails(() -> read(write("weft.conf", "include required(\"gone.conf\")")), "gone.conf");
    }

    @Test
    void theClassPathIsReadOnlyWithoutAFile() throws IOException {
        write("weft.conf", "weft.workers = 3\nweft.progress = spin");
        Optional<Path> file = Optional.of(write("site.conf", "weft.workers = 4"));
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {folder.toUri().toURL()}, null)) {
            Settings packaged =
                    CheckedSettings.load(SettingsSources.ofProcess(Optional.empty(), loader, Map.of()), SCHEMA);
            Settings given = CheckedSettings.load(SettingsSources.ofProcess(file, loader, Map.of()), SCHEMA);
            assertEquals(3, packaged.get(CoreSettings.WORKERS));
            assertEquals(4, given.get(CoreSettings.WORKERS));
            assertEquals("adaptive", given.get(CoreSettings.PROGRESS));
        }
    }

    @Test
    void anApplicationsOwnKeysAreLeftAlone() throws IOException {
        Path file = write("weft.conf", "west.host = a\nworkers = 2\nweft.workers = ${workers}");
        assertEquals(2, read(file).get(CoreSettings.WORKERS));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a.conf       | workers = 8~weft { progress = spin }
            a.conf       | workers = 8~weft { }
            a.conf       | tls.key = mine~workers = many~weft.progress = spin
            a.json       | {"workers": 8, "weft": {}}
            a.properties | workers=8~weft.progress=spin
            """)
    void anApplicationsKeysMayHaveTheNamesOfSettings(String name, String text) throws IOException {
        Settings settings = read(write(name, text.replace("~", "\n")));
        assertEquals(1, settings.get(CoreSettings.WORKERS));
        assertEquals(Optional.empty(), settings.find(CoreSettings.TLS_KEY));
    }

    @ParameterizedTest
    @ValueSource(strings = {"a.properties", "a.conf"})
    void anotherEncodingMattersOnlyInWeftsOwnValues(String name) throws IOException {
        Path file = folder.resolve(name);
        Files.writeString(file, "# caf\u00e9\nweft.workers=2\nowner=Ren\u00e9\n", StandardCharsets.ISO_8859_1);
        assertEquals(2, read(file).get(CoreSettings.WORKERS));

        Files.writeString(file, "# caf\u00e9\nweft.tls.key-password=caf\u00e9\n", StandardCharsets.ISO_8859_1);
        assertFails(() -> read(file), file + ":2: weft.tls.key-password: the value is not UTF-8");
    }

    @Test
    void anUnreadableFileNamesTheCause() throws IOException {
        assertFails(() -> read(folder.resolve("gone.conf")), "no such settings file");
        assertFails(() -> read(folder), "cannot be read");
        assertFails(() -> read(write("big.conf", " ".repeat(2 << 20))), "at most 1 MiB");
        assertFails(() -> read(write("open.conf", "weft {\nworkers = 1\n")), "open.conf:2: not valid HOCON");
        assertFails(() -> read(write("deep.conf", "a" + "{a".repeat(100_000))), "deep.conf");
        for (var charset : List.of(StandardCharsets.UTF_16, StandardCharsets.UTF_16LE)) {
            Path file = Files.writeString(folder.resolve("wide.properties"), "weft.workers=2", charset);
            assertFails(() -> read(file), "not UTF-8");
        }
    }

    @Test
    void controlCharactersStayOutOfTheTerminal() {
        assertFails(() -> set(Map.of("progress", "\u001b[2J")), "\\x1b[2j");
    }

    private Path write(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text);
    }

    private static Settings read(Path file) {
        return CheckedSettings.load(
                new SettingsSources(Optional.of(file), Optional.empty(), Map.of(), Map.of(), Map.of()), SCHEMA);
    }

    private static Settings variable(String key) {
        Map<String, String> variables =
                Map.of("WEFT_" + key.toUpperCase(Locale.ROOT).replace('.', '_'), "7");
        return CheckedSettings.load(
                new SettingsSources(Optional.empty(), Optional.empty(), variables, Map.of(), Map.of()), SCHEMA);
    }

    private static Settings property(String key) {
        Map<String, String> properties = Map.of("weft." + key, "7");
        return CheckedSettings.load(
                new SettingsSources(Optional.empty(), Optional.empty(), Map.of(), properties, Map.of()), SCHEMA);
    }

    private static Settings set(Map<String, String> values) {
        return CheckedSettings.load(
                new SettingsSources(Optional.empty(), Optional.empty(), Map.of(), Map.of(), values), SCHEMA);
    }

    private static void assertFails(Executable load, String... expected) {
        String message = assertThrows(SettingsException.class, load).getMessage();
        for (String part : expected) {
            assertTrue(message.contains(part), message);
        }
    }
}
