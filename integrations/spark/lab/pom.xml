<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars of the Spark that ./cluster runs. This is no module of the build. -->
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.weft.lab</groupId>
  <artifactId>spark-home</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <dependencies>
    <!-- Spark needs SLF4J 2, but for 3.5 Maven would choose another library's 1.7. -->
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <version>2.0.17</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-core_${scala}</artifactId>
      <version>${spark}</version>
      <exclusions>
        <!-- 60 MB, for the history server and for streaming. -->
        <exclusion>
          <groupId>org.rocksdb</groupId>
          <artifactId>rocksdbjni</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>core</id>
    </profile>
    <profile>
      <id>sql</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.spark</groupId>
          <artifactId>spark-sql_${scala}</artifactId>
          <version>${spark}</version>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>suite</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.spark</groupId>
          <artifactId>spark-core_${scala}</artifactId>
          <version>${spark}</version>
          <classifier>tests</classifier>
        </dependency>
        <dependency>
          <groupId>org.scalatest</groupId>
          <artifactId>scalatest_${scala}</artifactId>
          <version>3.2.19</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
