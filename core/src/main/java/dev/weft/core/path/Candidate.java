package dev.weft.core.path;

import dev.weft.NodeAddress;
import dev.weft.PathReport;
import dev.weft.spi.InterfaceDescription;
import java.util.Arrays;
import java.util.Optional;

/**
 * A path that is worth trying.
 *
 * @param remoteName the remote device and address, readably
 * @param plausibility why it should work
 * @param restriction what keeps a connection on this path, if anything does
 */
public record Candidate(
        InterfaceDescription local,
        NodeAddress.Entry remote,
        String remoteName,
        Rank rank,
        String plausibility,
        Optional<Restriction> restriction) {
    /**
     * Why a connection may not leave a path.
     *
     * @param device the device from which its links must leave; empty if any will do
     */
    public record Restriction(String why, String device) {}

    public String transport() {
        return remote.transport();
    }

    /** Returns whether both lead from the same interface to the same address, whatever else has changed. */
    public boolean isSamePath(Candidate other) {
        return transport().equals(other.transport())
                && local.device().equals(other.local.device())
                && Arrays.equals(
                        remote.address().bytes(), other.remote.address().bytes());
    }

    /** Returns whether both join the same two interfaces, as IPv4 and IPv6 do, and so are cut together. */
    public boolean isSameWire(Candidate other) {
        return transport().equals(other.transport())
                && local.device().equals(other.local.device())
                && remote.address().device().equals(other.remote.address().device());
    }

    Candidate ranked(Rank better) {
        return new Candidate(local, remote, remoteName, better, plausibility, restriction);
    }

    public Candidate restricted(String why, String device) {
        return new Candidate(local, remote, remoteName, rank, plausibility, Optional.of(new Restriction(why, device)));
    }

    /** Returns the reason for using this path, followed by its restriction. */
    public String explain(String reason) {
        return restriction.map(rule -> reason + "; " + rule.why()).orElse(reason);
    }

    /** Objects if a link has left from the wrong device, as it does once a tunnel's route is withdrawn. */
    public Optional<PathReport> objectionToLeavingBy(String device) {
        return restriction
                .filter(rule -> !rule.device().isEmpty() && !rule.device().equals(device))
                .map(rule -> unreachable(
                        "bypass",
                        explain("the route now leaves from " + device),
                        "restore the route by " + rule.device()));
    }

    public PathReport plausible(boolean chosen) {
        return report(PathReport.Verdict.PLAUSIBLE, "", plausibility, "", chosen);
    }

    public PathReport confirmed(String reason, boolean chosen) {
        return report(PathReport.Verdict.CONFIRMED, "", explain(reason), "", chosen);
    }

    public PathReport unreachable(String code, String reason, String remedy) {
        return report(PathReport.Verdict.UNREACHABLE, code, reason, remedy, false);
    }

    private PathReport report(PathReport.Verdict verdict, String code, String reason, String remedy, boolean chosen) {
        return new PathReport(transport(), local.device(), remoteName, verdict, code, reason, remedy, chosen);
    }

    @Override
    public String toString() {
        return transport() + " " + local.device() + " -> " + remoteName;
    }
}
