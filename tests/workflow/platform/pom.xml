<?xml version="1.0" encoding="UTF-8"?>
<!-- Copies the Nextflow engine's published jars to .tools/nextflow/VERSION. Builds nothing. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId>
  <artifactId>nextflow-for-tests</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <properties>
    <nextflow.version>25.04.4</nextflow.version>
  </properties>
  <dependencyManagement>
    <dependencies>
      <!-- The strict parser, as published on Maven Central. -->
      <dependency>
        <groupId>io.nextflow</groupId>
        <artifactId>nf-lang</artifactId>
        <version>25.04.0</version>
      </dependency>
      <!-- Maven takes the nearest version, Gradle the newest; logback needs slf4j 2. -->
      <dependency>
        <groupId>org.slf4j</groupId>
        <artifactId>slf4j-api</artifactId>
        <version>2.0.16</version>
      </dependency>
    </dependencies>
  </dependencyManagement>
  <dependencies>
    <dependency>
      <groupId>io.nextflow</groupId>
      <artifactId>nextflow</artifactId>
      <version>${nextflow.version}</version>
      <exclusions>
        <!-- lib-trace: hosted by Seqera; only the Tower plugin's HTTP client uses it. -->
        <exclusion><groupId>io.seqera</groupId><artifactId>*</artifactId></exclusion>
        <!-- Keep Groovy 2 and 3 off the classpath. -->
        <exclusion><groupId>org.codehaus.groovy</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.6.1</version>
        <configuration>
          <includeScope>runtime</includeScope>
          <prependGroupId>true</prependGroupId>
          <outputDirectory>${project.basedir}/../../../.tools/nextflow/${nextflow.version}</outputDirectory>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
