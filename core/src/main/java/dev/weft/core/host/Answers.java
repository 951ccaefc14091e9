package dev.weft.core.host;

import dev.weft.spi.Host;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;
import java.util.function.Function;

/** What a host's libraries and system calls last said, by name: the part of a saved host that is no kernel file. Any thread. */
final class Answers {
    static final String FILE = "answers.properties";

    private static final String ANSWER = "answer.";
    private static final String FAILURE = "failure.";
    private static final String REMEDY = "remedy.";

    private final Properties rows = new Properties();

    /** Returns none if {@code root} has no such file. An unreadable one throws {@link IllegalArgumentException}. */
    static Answers read(Path root) {
        Answers answers = new Answers();
        if (Files.exists(root.resolve(FILE))) {
            try (Reader text = Files.newBufferedReader(root.resolve(FILE))) {
                answers.rows.load(text);
            } catch (IOException | IllegalArgumentException e) {
                throw new IllegalArgumentException(FILE + " cannot be read: " + e, e);
            }
        }
        return answers;
    }

    synchronized void write(Path root) throws IOException {
        StringWriter text = new StringWriter();
        rows.store(text, null);
        Files.write(
                root.resolve(FILE),
                text.toString()
                        .lines()
                        .filter(line -> !line.startsWith("#"))
                        .sorted()
                        .toList());
    }

    synchronized Answers copy() {
        Answers copy = new Answers();
        copy.rows.putAll(rows);
        return copy;
    }

    /** See {@link Host#ask}. */
    <T, E extends IOException> T ask(String name, Host.Question<T, E> question, Function<T, String> asText) throws E {
        try {
            T answer = question.answer();
            put(name, asText.apply(answer));
            return answer;
        } catch (IOException e) {
            putFailure(name, e);
            throw e;
        }
    }

    synchronized void put(String name, String text) {
        rows.remove(FAILURE + name);
        rows.remove(REMEDY + name);
        rows.setProperty(ANSWER + name, text);
    }

    private synchronized void putFailure(String name, IOException failure) {
        TransportException explained = failure instanceof TransportException own
                ? own
                : new TransportException(String.valueOf(failure.getMessage()), "");
        rows.remove(ANSWER + name);
        rows.setProperty(FAILURE + name, explained.reason());
        rows.setProperty(REMEDY + name, explained.remedy());
    }

    /** See {@link Host#savedAnswer}. */
    synchronized Optional<String> replay(String name) throws TransportException {
        String failure = rows.getProperty(FAILURE + name);
        if (failure != null) {
            throw new TransportException(failure, rows.getProperty(REMEDY + name, ""));
        }
        return get(name);
    }

    synchronized Optional<String> get(String name) {
        return Optional.ofNullable(rows.getProperty(ANSWER + name));
    }

    /** Returns the answers whose names start with {@code prefix}, by the rest of their names. */
    synchronized Map<String, String> under(String prefix) {
        Map<String, String> found = new TreeMap<>();
        for (String key : rows.stringPropertyNames()) {
            if (key.startsWith(ANSWER + prefix)) {
                found.put(key.substring(ANSWER.length() + prefix.length()), rows.getProperty(key));
            }
        }
        return found;
    }
}
