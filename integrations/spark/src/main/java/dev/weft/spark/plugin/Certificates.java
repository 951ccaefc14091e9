package dev.weft.spark.plugin;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.ECGenParameterSpec;
import java.util.HexFormat;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.security.auth.x500.X500Principal;

/**
 * The certificates of one application. Its driver is the authority, and signs the key of whoever gets through Spark's own
 * authentication. No private key leaves its process. The JDK can read certificates but not write them, so this class does.
 */
final class Certificates {
    static final String EXECUTOR = "CN=executor";
    private static final String DRIVER = "CN=driver";

    private static final int INTEGER = 0x02;
    private static final int BIT_STRING = 0x03;
    private static final int UTC_TIME = 0x17;
    private static final int GENERALIZED_TIME = 0x18;
    private static final int SEQUENCE = 0x30;

    private static final byte[] VERSION_3 = HexFormat.of().parseHex("a003020102");
    private static final byte[] ECDSA_WITH_SHA256 = HexFormat.of().parseHex("300a06082a8648ce3d040302");
    /** Extensions that hold one critical basicConstraints, with cA set. */
    private static final byte[] IS_AUTHORITY = HexFormat.of().parseHex("a3133011300f0603551d130101ff040530030101ff");
    /** The keys end with the application, so dates would only make it depend on the hosts' clocks. */
    private static final byte[] ALWAYS = der(
            SEQUENCE,
            der(UTC_TIME, "700101000000Z".getBytes(StandardCharsets.US_ASCII)),
            der(GENERALIZED_TIME, "99991231235959Z".getBytes(StandardCharsets.US_ASCII)));

    private final KeyPair keys = newKeys();
    private final byte[] authority = sign(DRIVER, keys.getPublic().getEncoded(), IS_AUTHORITY);

    /** Makes a new authority. */
    Certificates() throws GeneralSecurityException {}

    static KeyPair newKeys() throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(new ECGenParameterSpec("secp256r1"));
        return generator.generateKeyPair();
    }

    /** Returns the certificate for an executor's encoded public key, followed by the authority's. */
    byte[] issue(byte[] publicKey) throws GeneralSecurityException {
        return join(sign(EXECUTOR, publicKey, new byte[0]), authority);
    }

    /** Returns a context that shows what was {@linkplain #issue issued}, and trusts only that authority. */
    static SSLContext context(PrivateKey key, byte[] issued) throws GeneralSecurityException, IOException {
        Certificate[] chain = CertificateFactory.getInstance("X.509")
                .generateCertificates(new ByteArrayInputStream(issued))
                .toArray(Certificate[]::new);
        char[] password = {};
        KeyStore own = emptyStore();
        own.setKeyEntry("executor", key, password, chain);
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(own, password);
        KeyStore trusted = emptyStore();
        trusted.setCertificateEntry("driver", chain[1]);
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(trusted);
        SSLContext context = SSLContext.getInstance("TLSv1.3");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }

    private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        return store;
    }

    private byte[] sign(String subject, byte[] publicKey, byte[] extensions) throws GeneralSecurityException {
        byte[] body = der(
                SEQUENCE,
                VERSION_3,
                der(INTEGER, new BigInteger(120, new SecureRandom()).toByteArray()),
                ECDSA_WITH_SHA256,
                new X500Principal(DRIVER).getEncoded(),
                ALWAYS,
                new X500Principal(subject).getEncoded(),
                publicKey,
                extensions);
        Signature signature = Signature.getInstance("SHA256withECDSA");
        signature.initSign(keys.getPrivate());
        signature.update(body);
        return der(SEQUENCE, body, ECDSA_WITH_SHA256, der(BIT_STRING, new byte[] {0}, signature.sign()));
    }

    private static byte[] der(int tag, byte[]... parts) {
        byte[] content = join(parts);
        int size = content.length;
        byte[] length = size < 0x80
                ? new byte[] {(byte) size}
                : size < 0x100
                        ? new byte[] {(byte) 0x81, (byte) size}
                        : new byte[] {(byte) 0x82, (byte) (size >> 8), (byte) size};
        return join(new byte[] {(byte) tag}, length, content);
    }

    private static byte[] join(byte[]... parts) {
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        for (byte[] part : parts) {
            joined.writeBytes(part);
        }
        return joined.toByteArray();
    }
}
