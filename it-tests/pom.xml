<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>weft-it-tests</artifactId>
  <description>Tests across plugins and processes</description>

  <properties>
    <tests.jvm/>
    <unpublished>true</unpublished>
    <!-- A fork runs many classes, and the guest alone may take half of this. -->
    <tests.seconds>3600</tests.seconds>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-cli</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-examples</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-guice</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-micrometer</artifactId>
      <scope>test</scope>
      <!-- Only its own classes are checked here. -->
      <exclusions>
        <exclusion>
          <groupId>io.micrometer</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-netty</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- For runs that stop before core is packaged with its own copy. -->
    <dependency>
      <groupId>org.bouncycastle</groupId>
      <artifactId>bcpkix-jdk18on</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-netty</artifactId>
      <version>1.85.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-stub</artifactId>
      <version>1.85.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.github.siom79.japicmp</groupId>
      <artifactId>japicmp</artifactId>
      <version>0.27.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- These tests mostly wait for processes. By name, the slow guest starts early. -->
          <forkCount>2</forkCount>
          <runOrder>alphabetical</runOrder>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- For scripts/fuzz. -->
    <profile>
      <id>fuzz</id>
      <activation>
        <property>
          <name>fuzz</name>
        </property>
      </activation>
      <dependencies>
        <dependency>
          <groupId>com.code-intelligence</groupId>
          <artifactId>jazzer</artifactId>
          <version>0.30.0</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
