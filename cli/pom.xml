<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>weft-cli</artifactId>
  <description>The weft command</description>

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
      <artifactId>weft-transport-shm</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-transport-ib</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-transport-raweth</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-transport-usnic</artifactId>
    </dependency>
    <dependency>
      <groupId>com.typesafe</groupId>
      <artifactId>config</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hdrhistogram</groupId>
      <artifactId>HdrHistogram</artifactId>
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
</project>
