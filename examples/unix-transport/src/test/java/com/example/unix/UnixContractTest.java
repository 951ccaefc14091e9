package com.example.unix;

import dev.weft.testkit.TransportContract;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class UnixContractTest extends TransportContract {
    @TempDir
    Path folder;

    @Override
    protected String transport() {
        return "unix";
    }

    @Override
    protected String listenUri() {
        return "unix://" + folder.resolve("s");
    }
}
