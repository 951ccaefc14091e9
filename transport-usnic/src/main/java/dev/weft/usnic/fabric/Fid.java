package dev.weft.usnic.fabric;

import static dev.weft.usnic.fabric.Abi.*;

import com.sun.jna.Function;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An open libfabric object. Its calls, which C inlines, go through tables that it points to. Not for a data path. */
final class Fid {
    private static final Logger LOG = LoggerFactory.getLogger(Fid.class);

    private final Libfabric library;
    private final Pointer pointer;
    private boolean closed;

    Fid(Libfabric library, Pointer pointer) {
        this.library = library;
        this.pointer = pointer;
    }

    Libfabric library() {
        return library;
    }

    Pointer pointer() {
        if (closed) {
            throw new IllegalStateException("the libfabric object is closed");
        }
        return pointer;
    }

    boolean isOpen() {
        return !closed;
    }

    long address() {
        return Pointer.nativeValue(pointer());
    }

    /** Returns the address of the function at offset {@code entry} of the table at offset {@code table}. */
    long function(int table, int entry) {
        return pointer().getPointer(table).getLong(entry);
    }

    /** Calls a function with this object and then {@code arguments}. */
    int call(int table, int entry, @Nullable Object... arguments) {
        @Nullable Object[] all = new Object[arguments.length + 1];
        all[0] = pointer();
        System.arraycopy(arguments, 0, all, 1, arguments.length);
        return Function.getFunction(new Pointer(function(table, entry))).invokeInt(all);
    }

    /** Calls a function that opens another object from some attributes. */
    Fid open(String name, int table, int entry, Pointer attributes) throws IOException {
        PointerByReference opened = new PointerByReference();
        library.check(call(table, entry, attributes, opened, null), name);
        return new Fid(library, opened.getValue());
    }

    void bind(Fid other, long flags) throws IOException {
        library.check(tryBind(other, flags), "fi_bind");
    }

    int tryBind(Fid other, long flags) {
        return call(FID__OPS, FI_OPS__BIND, other.pointer(), flags);
    }

    /** Returns one function of a provider's own table, as {@code fi_open_ops} gives it. */
    Function extension(String table, int entry) throws IOException {
        PointerByReference operations = new PointerByReference();
        library.check(call(FID__OPS, FI_OPS__OPS_OPEN, table, 0L, operations, null), "fi_open_ops(" + table + ")");
        return Function.getFunction(operations.getValue().getPointer(entry));
    }

    /** Returns whether the provider let go of the object. */
    boolean close() {
        int result = call(FID__OPS, FI_OPS__CLOSE);
        closed = true;
        if (result != 0) {
            LOG.warn("fi_close failed: {}", library.describe(result));
        }
        return result == 0;
    }
}
