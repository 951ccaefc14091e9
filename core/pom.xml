<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>weft-core</artifactId>
  <description>Discovery, settings, path selection and sessions</description>

  <dependencies>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-api</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>com.typesafe</groupId>
      <artifactId>config</artifactId>
    </dependency>
    <dependency>
      <groupId>org.bouncycastle</groupId>
      <artifactId>bcpkix-jdk18on</artifactId>
      <optional>true</optional>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <!-- Otherwise a second build would shade the shaded jar. -->
          <forceCreation>true</forceCreation>
        </configuration>
      </plugin>
      <!-- Bouncy Castle's jars take 9 MB, and their signatures would stop every application's fat jar from starting.
           Lightbend Config is an automatic module, which jlink refuses. -->
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <version>3.6.1</version>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <artifactSet>
                <includes>
                  <include>org.bouncycastle:*</include>
                  <include>com.typesafe:config</include>
                </includes>
              </artifactSet>
              <filters>
                <filter>
                  <artifact>org.bouncycastle:*</artifact>
                  <!-- What PemFile can reach. minimizeJar would keep the security providers, and so nearly all. -->
                  <includes>
                    <include>META-INF/LICENSE.md</include>
                    <include>org/bouncycastle/asn1/*</include>
                    <include>org/bouncycastle/asn1/cms/*</include>
                    <include>org/bouncycastle/asn1/nist/*</include>
                    <include>org/bouncycastle/asn1/pkcs/*</include>
                    <include>org/bouncycastle/asn1/sec/*</include>
                    <include>org/bouncycastle/asn1/x500/**</include>
                    <include>org/bouncycastle/asn1/x509/*</include>
                    <include>org/bouncycastle/asn1/x9/*</include>
                    <include>org/bouncycastle/cert/*</include>
                    <include>org/bouncycastle/crypto/*</include>
                    <include>org/bouncycastle/crypto/constraints/*</include>
                    <include>org/bouncycastle/crypto/digests/*</include>
                    <include>org/bouncycastle/crypto/engines/*</include>
                    <include>org/bouncycastle/crypto/generators/*</include>
                    <include>org/bouncycastle/crypto/macs/*</include>
                    <include>org/bouncycastle/crypto/modes/*</include>
                    <include>org/bouncycastle/crypto/paddings/*</include>
                    <include>org/bouncycastle/crypto/params/*</include>
                    <include>org/bouncycastle/crypto/util/*</include>
                    <include>org/bouncycastle/internal/asn1/misc/*</include>
                    <include>org/bouncycastle/math/**</include>
                    <include>org/bouncycastle/openssl/*</include>
                    <include>org/bouncycastle/openssl/bc/*</include>
                    <include>org/bouncycastle/operator/*</include>
                    <include>org/bouncycastle/pkcs/*</include>
                    <include>org/bouncycastle/util/**</include>
                  </includes>
                </filter>
              </filters>
              <relocations>
                <relocation>
                  <pattern>com.typesafe.config</pattern>
                  <shadedPattern>dev.weft.shaded.config</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>org.bouncycastle</pattern>
                  <shadedPattern>dev.weft.shaded.bouncycastle</shadedPattern>
                </relocation>
                <relocation>
                  <rawString>true</rawString>
                  <pattern>META-INF/LICENSE.md</pattern>
                  <shadedPattern>META-INF/LICENSE-bouncycastle.md</shadedPattern>
                </relocation>
              </relocations>
              <transformers>
                <!-- Lightbend Config's jar has no copy of its licence, which is the same as ours. -->
                <transformer implementation="org.apache.maven.plugins.shade.resource.IncludeResourceTransformer">
                  <resource>META-INF/LICENSE</resource>
                  <file>${project.basedir}/../LICENSE</file>
                </transformer>
                <!-- The plugin drops it. -->
                <transformer implementation="org.apache.maven.plugins.shade.resource.IncludeResourceTransformer">
                  <resource>module-info.class</resource>
                  <file>${project.build.outputDirectory}/module-info.class</file>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
