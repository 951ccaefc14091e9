<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>weft-micrometer</artifactId>
  <description>Micrometer meters for a Weft node</description>

  <properties>
    <doclint>all,-missing</doclint>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-api</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <version>1.18.1</version>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-transport-tcp</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-core</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
