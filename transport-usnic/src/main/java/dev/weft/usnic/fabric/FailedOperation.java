package dev.weft.usnic.fabric;

import static dev.weft.usnic.fabric.Abi.*;

import com.sun.jna.Memory;
import java.io.IOException;

/** An error completion: the operation's context, and a positive error number. */
record FailedOperation(long context, int error) {
    /** Takes the error that {@code fi_cq_read} announced with {@code result}, or throws if the queue itself failed. */
    static FailedOperation read(Fid queue, long result) throws IOException {
        if (result != -FI_EAVAIL) {
            throw queue.library().failure("fi_cq_read", result);
        }
        try (Memory entry = Structs.zeroed()) {
            int count = queue.call(FID_CQ__OPS, FI_OPS_CQ__READERR, entry, 0L);
            if (count < 0) {
                throw queue.library().failure("fi_cq_readerr", count);
            }
            return new FailedOperation(
                    entry.getLong(FI_CQ_ERR_ENTRY__OP_CONTEXT), Math.abs(entry.getInt(FI_CQ_ERR_ENTRY__ERR)));
        }
    }
}
