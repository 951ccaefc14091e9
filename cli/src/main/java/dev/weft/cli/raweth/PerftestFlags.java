package dev.weft.cli.raweth;

import dev.weft.cli.CommandFailure;
import dev.weft.cli.Getopt;
import dev.weft.cli.Output;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.TypeConversionException;

/**
 * Lets a tool read any of perftest's command lines. Of the flags that the tool does not have, one that only tunes is
 * passed over with a note, and one that asks for another test or report is refused.
 */
final class PerftestFlags implements IModelTransformer {
    /** Flags are separated by spaces and their names by bars; {@code =} marks one that takes a value. */
    private record Group(boolean refused, String why, String flags) {}

    private static final List<Group> GROUPS = List.of(
            new Group(false, "", "-F|--CPU-freq -N|--noPeak --report-both"),
            new Group(
                    false,
                    "it tunes queue pairs, and these tools use one queue of raweth.ring-size",
                    "-q|--qp= -t|--tx-depth= -r|--rx-depth= -Q|--cq-mod= -I|--inline_size= --inline_recv="
                            + " -l|--post_list= --recv_post_list= --cqe_poll= --use-srq --mr_per_qp --odp --use_hugepages"
                            + " --use_old_post_send --disable_pcie_relaxed --wait_destroy= --typical_pkt_size="),
            new Group(
                    false,
                    "raw Ethernet has no connection and no InfiniBand path",
                    "-p|--port= -u|--qp-timeout= -S|--sl= --pkey_index= --tclass= --dlid= --force-link="
                            + " --retry_count= --dont_xchg_versions"),
            new Group(false, "the whole run is measured", "-f|--margin= --perform_warm_up"),
            new Group(false, "this tool reports no bandwidth", "--report_gbits"),
            new Group(
                    false,
                    "this tool makes no frames of its own",
                    "-s|--size= --burst_size= --rate_limit= --rate_units= --rate_limit_type="),
            new Group(false, "it sets only the size that 'raweth bw' sends by default", "-m|--mtu="),
            new Group(true, "only 'raweth bw' has it", "-b|--bidirectional --run_infinitely -v|--mac_fwd"),
            new Group(true, "this tool is never a client", "-P|--client"),
            new Group(true, "this tool ends when its rules are installed", "-D|--duration="),
            new Group(
                    true,
                    "it is for perftest's RDMA tests; 'weft perf' measures those transports",
                    "-a|--all -c|--connection= -R|--rdma_cm -z|--comm_rdma_cm|--com_rdma_cm -x|--gid-index= -e|--events"
                            + " -X|--vector= -o|--outs= -A|--atomic_type= -O|--dualport --report-per-port -g|--mcg"
                            + " -M|--MGID= --ipv6 --mmap= --mmap-offset= --use_cuda= --use_rocm="),
            new Group(
                    true,
                    "--json gives all the figures that there are",
                    "--output= --out_json --out_json_file= -w|--limit_bw= -y|--limit_msgrate= --cpu_util"
                            + " -W|--report-counters= -C|--report-cycles -H|--report-histogram -U|--report-unsorted"),
            new Group(true, "swap --client and --server instead", "--reversed"),
            new Group(true, "'raweth dump --promiscuous' shows all frames", "--sniffer"),
            new Group(true, "give the client the group's address in -E, and the server --promiscuous", "--raw_mcast"),
            new Group(true, "these tools receive on one queue", "-G|--use_rss"),
            new Group(true, "a server answers every frame", "--reply_every="),
            new Group(true, "use --rate_limit N --rate_units p", "--latency_gap="));

    @Override
    public CommandSpec transform(CommandSpec tool) {
        for (Group group : GROUPS) {
            for (String flag : group.flags().split(" ", -1)) {
                String[] names = flag.replace("=", "").split("\\|", -1);
                if (Stream.of(names).noneMatch(tool.optionsMap()::containsKey)) {
                    tool.addOption(OptionSpec.builder(names)
                            .type(flag.endsWith("=") ? String.class : boolean.class)
                            .hidden(true)
                            .build());
                }
            }
        }
        tool.addPositional(PositionalParamSpec.builder()
                .index("0")
                .arity("0..1")
                .type(String.class)
                .hidden(true)
                .build());
        tool.addOption(OptionSpec.builder("-V", "--version")
                .versionHelp(true)
                .description("Show the version.")
                .build());
        tool.versionProvider(() -> tool.root().version());
        tool.commandLine()
                .registerConverter(Long.class, PerftestFlags::number)
                .registerConverter(Integer.class, PerftestFlags::smallNumber)
                .registerConverter(int.class, PerftestFlags::smallNumber);
        return new Getopt().transform(tool);
    }

    /** Throws if the tool was given a flag that it cannot honour, and names those that change nothing. */
    static void review(CommandSpec tool, Output output) {
        ParseResult parsed = tool.commandLine().getParseResult();
        List<String> notes = new ArrayList<>();
        for (Group group : GROUPS) {
            for (String flag : group.flags().split(" ", -1)) {
                String[] names = flag.replace("=", "").split("\\|", -1);
                OptionSpec given = parsed.matchedOption(names[0]);
                if (given == null || !given.hidden() || group.why().isEmpty()) {
                    continue;
                }
                String name = names.length == 1 ? names[0] : names[0] + " (" + names[1] + ")";
                if (group.refused()) {
                    throw CommandFailure.usage(name + " does not apply here: " + group.why());
                }
                notes.add(name + " has no effect: " + group.why());
            }
        }
        if (parsed.hasMatchedPositional(0)) {
            notes.add("the host '" + parsed.matchedPositionalValue(0, "") + "' has no effect: -E names the other end");
        }
        notes.forEach(output::note);
    }

    /** As C reads it, and with the K and M that perftest allows in a size. */
    private static long number(String text) {
        int shift = text.endsWith("K") ? 10 : text.endsWith("M") ? 20 : 0;
        try {
            return Math.multiplyExact(
                    Long.decode(text.substring(0, text.length() - Integer.signum(shift))), 1L << shift);
        } catch (NumberFormatException | ArithmeticException e) {
            throw new TypeConversionException("'" + text + "' is not a number such as 1024, 0x400 or 1K");
        }
    }

    private static int smallNumber(String text) {
        long number = number(text);
        if (number != (int) number) {
            throw new TypeConversionException("'" + text + "' is too large");
        }
        return (int) number;
    }
}
