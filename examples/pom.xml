<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>weft-examples</artifactId>
  <description>Runnable examples</description>

  <properties>
    <unpublished>true</unpublished>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-core</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-transport-tcp</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-guice</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-testkit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <!-- unix-transport is outside the reactor, but has the same format. -->
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <includes>
                <include>**/src/*/java/**/*.java</include>
              </includes>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- Compiles unix-transport only to check it, so that its own pom can stay as plain as a third party's. -->
    <profile>
      <id>lint</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <executions>
              <execution>
                <id>check-unix-sources</id>
                <goals>
                  <goal>testCompile</goal>
                </goals>
                <configuration>
                  <compileSourceRoots>
                    <root>${project.basedir}/unix-transport/src/main/java/com</root>
                  </compileSourceRoots>
                  <outputDirectory>${project.build.directory}/check-unix-sources</outputDirectory>
                  <compilerArgs>
                    <arg>-XDcompilePolicy=simple</arg>
                    <arg>--should-stop=ifError=FLOW</arg>
                    <arg>${errorprone} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=com.example</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>check-unix-tests</id>
                <goals>
                  <goal>testCompile</goal>
                </goals>
                <configuration>
                  <compileSourceRoots>
                    <root>${project.basedir}/unix-transport/src/main/java/com</root>
                    <root>${project.basedir}/unix-transport/src/test/java/com</root>
                  </compileSourceRoots>
                  <outputDirectory>${project.build.directory}/check-unix-tests</outputDirectory>
                  <compilerArgs>
                    <arg>-XDcompilePolicy=simple</arg>
                    <arg>--should-stop=ifError=FLOW</arg>
                    <arg>${errorprone} -Xep:NullAway:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
