<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- No parent: importing this must not also fix the versions of Netty, Jackson and JUnit. -->
  <groupId>dev.weft</groupId>
  <artifactId>weft-bom</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <description>The versions of Weft's libraries</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-api</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-testkit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-native-linux</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-native-verbs</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-transport-tcp</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-transport-shm</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-transport-ib</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-transport-raweth</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-transport-usnic</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-guice</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-netty</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weft</groupId>
        <artifactId>weft-spark</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.3</version>
        </plugin>
        <!-- Lets spotless:apply run over the whole reactor. -->
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
