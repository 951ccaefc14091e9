<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>weft-transport-usnic</artifactId>
  <description>Cisco usNIC on libfabric</description>

  <properties>
    <tests.jvm/>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-native-linux</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.weft</groupId>
      <artifactId>weft-testkit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
