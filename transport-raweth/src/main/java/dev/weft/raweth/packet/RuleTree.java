package dev.weft.raweth.packet;

import dev.weft.raweth.flow.FlowRule;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Rules as a tree of tests on the words of a {@link FlowKey}, in which rules that begin alike share their tests. */
final class RuleTree {
    private final List<Branch> branches = new ArrayList<>(1);
    private boolean accepts;

    /** One masked word, and where each of its values leads. */
    static final class Branch {
        final int word;
        final int mask;
        int[] values = new int[0];
        final List<RuleTree> children = new ArrayList<>(1);

        private Branch(int word, int mask) {
            this.word = word;
            this.mask = mask;
        }

        private RuleTree childFor(int value) {
            int found = Arrays.binarySearch(values, value);
            if (found >= 0) {
                return children.get(found);
            }
            int at = -found - 1;
            values = Arrays.copyOf(values, values.length + 1);
            System.arraycopy(values, at, values, at + 1, values.length - 1 - at);
            values[at] = value;
            children.add(at, new RuleTree());
            return children.get(at);
        }
    }

    void add(FlowRule rule) {
        int[] values = FlowKey.of(rule, FlowRule.Match::value);
        int[] masks = FlowKey.of(rule, FlowRule.Match::mask);
        RuleTree node = this;
        for (int word = 0; word < FlowKey.WORDS; word++) {
            if (masks[word] != 0) {
                node = node.branchFor(word, masks[word]).childFor(values[word]);
            }
        }
        node.accepts = true;
    }

    /** Returns whether a frame that has come this far matches, whatever the branches say. */
    boolean accepts() {
        return accepts;
    }

    List<Branch> branches() {
        return branches;
    }

    /** Returns whether any rule matches. It allocates nothing. */
    boolean matches(int[] key) {
        if (accepts) {
            return true;
        }
        for (int i = 0; i < branches.size(); i++) {
            Branch branch = branches.get(i);
            int found = Arrays.binarySearch(branch.values, key[branch.word] & branch.mask);
            if (found >= 0 && branch.children.get(found).matches(key)) {
                return true;
            }
        }
        return false;
    }

    private Branch branchFor(int word, int mask) {
        for (Branch branch : branches) {
            if (branch.word == word && branch.mask == mask) {
                return branch;
            }
        }
        Branch added = new Branch(word, mask);
        branches.add(added);
        return added;
    }
}
