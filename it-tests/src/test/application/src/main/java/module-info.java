module com.example.app {
    requires dev.weft;
    requires dev.weft.guice;
}
