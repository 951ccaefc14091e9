package dev.weft.tcp;

import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Medium;
import dev.weft.spi.PathFinder;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Sorts the usable interfaces by what they are good for, and remembers verdicts for a moment. Any thread. */
final class TcpPathFinder implements PathFinder {
    /** A routing rule can change with no sign in the host's files, so the kernel's answers must not last. */
    private static final long VERDICT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final int MOST_REMEMBERED = 4096;

    private record Question(InetSocketAddress remote, Locality locality) {}

    private record Answer(List<Verdict> verdicts, long givenAt) {}

    private final Topology host;
    private final List<InterfaceDescription> interfaces;
    private final Map<String, InterfaceDescription> byName = new HashMap<>();
    private final List<InterfaceDescription> usable;
    private final List<InterfaceDescription> offering;
    private final List<InterfaceDescription> loopbacks;
    private final Map<Question, Answer> answers = new ConcurrentHashMap<>();

    TcpPathFinder(Topology host, List<InterfaceDescription> interfaces) {
        this.host = host;
        this.interfaces = interfaces;
        this.usable = interfaces.stream()
                .filter(InterfaceDescription::isUsable)
                .sorted(Comparator.comparing((InterfaceDescription local) ->
                                local.addresses().isEmpty())
                        .thenComparing(local -> !local.hasDefaultRoute())
                        .thenComparing(InterfaceDescription::kind))
                .toList();
        usable.forEach(local -> byName.put(local.device(), local));
        this.offering =
                usable.stream().filter(local -> !local.addresses().isEmpty()).toList();
        this.loopbacks = usable.stream()
                .filter(local -> local.medium() == Medium.LOOPBACK)
                .toList();
    }

    @SuppressWarnings("ReferenceEquality") // Comparing the contents would cost what remembering saves.
    boolean isFor(List<InterfaceDescription> list) {
        return list == interfaces;
    }

    @Override
    public List<Verdict> pathsTo(Address remote, Locality locality) {
        Question question = new Question(Addresses.decode(remote), locality);
        long now = System.nanoTime();
        Answer answer = answers.get(question);
        if (answer == null || now - answer.givenAt() > VERDICT_NANOS) {
            if (answers.size() >= MOST_REMEMBERED) {
                answers.clear();
            }
            answer = new Answer(Reach.offered(this, question.remote(), locality).verdicts(), now);
            answers.put(question, answer);
        }
        return answer.verdicts();
    }

    Topology host() {
        return host;
    }

    /** Returns the usable interfaces, the likeliest first. */
    List<InterfaceDescription> usable() {
        return usable;
    }

    Optional<InterfaceDescription> usable(String device) {
        return Optional.ofNullable(byName.get(device));
    }

    /** Returns those with an address that is worth offering, which leaves out the veths of a host of containers. */
    List<InterfaceDescription> offering() {
        return offering;
    }

    List<InterfaceDescription> loopbacks() {
        return loopbacks;
    }
}
